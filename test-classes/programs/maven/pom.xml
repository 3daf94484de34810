<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>shop</artifactId>
  <version>${revision}</version>
  <name>Shop for ${audience}</name>
  <packaging>pom</packaging>
  <properties>
    <revision>1.2</revision>
  </properties>
  <profiles>
    <profile>
      <id>modern</id>
      <activation><jdk>[17,)</jdk></activation>
      <properties><audience>modern JDKs</audience></properties>
    </profile>
  </profiles>
</project>
