import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.stream.IntStream;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.servlet.ServletContextHandler;

public class JettyDriver {
    public static class Pages extends HttpServlet {
        @Override
        protected void service(HttpServletRequest request, HttpServletResponse response) throws IOException {
            switch (request.getPathInfo()) {
                case "/echo" -> response.getOutputStream().write(request.getInputStream().readAllBytes());
                case "/square" -> response.getWriter().print(Math.pow(Integer.parseInt(request.getParameter("n")), 2));
                case "/later" -> {
                    var later = request.startAsync();
                    later.start(() -> { response.setStatus(202); later.complete(); });
                }
                default -> response.sendError(404);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        var server = new Server(new InetSocketAddress("127.0.0.1", 0));
        var context = new ServletContextHandler();
        context.addServlet(Pages.class, "/*").setAsyncSupported(true);
        server.setHandler(context);
        server.start();
        try {
            visit(URI.create("http://127.0.0.1:" + ((ServerConnector) server.getConnectors()[0]).getLocalPort()));
        } finally {
            server.stop();
        }
        System.out.println(server.getState());
    }

    static void visit(URI site) throws Exception {
        var client = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
        for (String page : new String[] {"/later", "/nothing", "/square?n=x"}) {
            var request = HttpRequest.newBuilder(site.resolve(page)).build();
            System.out.println(page + " " + client.send(request, BodyHandlers.discarding()).statusCode());
        }
        String text = "déjà vu ".repeat(50_000);
        var post = HttpRequest.newBuilder(site.resolve("/echo")).POST(HttpRequest.BodyPublishers.ofString(text));
        System.out.println(client.send(post.build(), BodyHandlers.ofString()).body().equals(text));
        var answers = IntStream.range(0, 40)
            .mapToObj(n -> HttpRequest.newBuilder(site.resolve("/square?n=" + n)).build())
            .map(request -> client.sendAsync(request, BodyHandlers.ofString()))
            .toList();
        System.out.println(answers.stream().map(answer -> answer.join().body()).toList());
    }
}
