<project name="shop" default="package">
  <!-- The caller sets `out`, the folder to build in. -->
  <path id="testing">
    <pathelement path="${out}/classes:${out}/tests:/usr/share/java/junit4.jar"/>
  </path>

  <target name="compile">
    <mkdir dir="${out}/classes"/>
    <javac srcdir="src" destdir="${out}/classes" includeantruntime="false"/>
  </target>

  <target name="test" depends="compile">
    <mkdir dir="${out}/tests"/>
    <javac srcdir="test" destdir="${out}/tests" classpathref="testing" includeantruntime="false" fork="true"/>
    <junit fork="true" haltonfailure="true" showoutput="true" tempdir="${out}">
      <classpath refid="testing"/>
      <formatter type="brief" usefile="false"/>
      <formatter type="xml"/>
      <test name="shop.TillTest" todir="${out}"/>
    </junit>
  </target>

  <target name="package" depends="test">
    <jar destfile="${out}/shop.jar" basedir="${out}/classes">
      <manifest><attribute name="Main-Class" value="shop.Till"/></manifest>
    </jar>
  </target>
</project>
