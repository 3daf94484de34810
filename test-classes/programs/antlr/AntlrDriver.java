import java.nio.file.Files;
import java.nio.file.Path;
import org.antlr.v4.Tool;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonTokenStream;

public class AntlrDriver {
    public static void main(String[] args) throws Exception {
        var tool = new Tool(new String[] {"-o", args[1], "-visitor", args[0]});
        tool.processGrammarsOnCommandLine();
        for (String name : new String[] {"SumsLexer.java", "SumsParser.java", "SumsVisitor.java"}) {
            var lines = Files.readAllLines(Path.of(args[1], name));
            // The first line names the grammar's path.
            System.out.println(name + " " + lines.size() + " " + lines.subList(1, lines.size()).hashCode());
        }
        var grammar = tool.loadGrammar(args[0]);
        for (String text : new String[] {"x = 1 + 2 * -y ^ 2 ^ 3; max(x, (4.5));", "x = (1 + ; y 2;"}) {
            var tokens = new CommonTokenStream(grammar.createLexerInterpreter(CharStreams.fromString(text)));
            var parser = grammar.createParserInterpreter(tokens);
            System.out.println(parser.parse(0).toStringTree(parser) + " " + parser.getNumberOfSyntaxErrors());
        }
    }
}
