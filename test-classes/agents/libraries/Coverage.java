import java.io.ByteArrayInputStream;
import org.jacoco.agent.rt.RT;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.tools.ExecFileLoader;

/** Asks JaCoCo's agent, which rewrites classes as they load, which branches have run. */
public class Coverage {
    static class Grade {
        static String of(int points) {
            if (points > 90) return "A";
            if (points > 50) return "B";
            return "C";
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 60; i++) Grade.of(i);
        ExecFileLoader data = new ExecFileLoader();
        data.load(new ByteArrayInputStream(RT.getAgent().getExecutionData(false)));
        CoverageBuilder builder = new CoverageBuilder();
        new Analyzer(data.getExecutionDataStore(), builder)
                .analyzeClass(Coverage.class.getResourceAsStream("Coverage$Grade.class"), "Grade");
        builder.getClasses().forEach(covered -> System.out.println(covered.getBranchCounter()));
    }
}
