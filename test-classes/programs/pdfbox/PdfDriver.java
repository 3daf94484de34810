import java.awt.Color;
import java.awt.GradientPaint;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import javax.imageio.ImageIO;
import org.apache.pdfbox.pdmodel.PDDocument;
import org.apache.pdfbox.pdmodel.PDPage;
import org.apache.pdfbox.pdmodel.PDPageContentStream;
import org.apache.pdfbox.pdmodel.common.PDRectangle;
import org.apache.pdfbox.pdmodel.graphics.image.JPEGFactory;
import org.apache.pdfbox.pdmodel.graphics.image.LosslessFactory;
import org.apache.pdfbox.rendering.PDFRenderer;

public class PdfDriver {
    public static void main(String[] args) throws Exception {
        try (var document = PDDocument.load(write())) {
            BufferedImage page = new PDFRenderer(document).renderImage(0);
            System.out.println(describe(page));
            for (String format : new String[] {"png", "jpeg", "gif"}) {
                var file = new ByteArrayOutputStream();
                ImageIO.write(page, format, file);
                var read = ImageIO.read(new ByteArrayInputStream(file.toByteArray()));
                System.out.println(format + " " + file.size() + " " + describe(read));
            }
        }
    }

    static byte[] write() throws Exception {
        var picture = new BufferedImage(48, 48, BufferedImage.TYPE_INT_RGB);
        var graphics = picture.createGraphics();
        graphics.setPaint(new GradientPaint(0, 0, Color.ORANGE, 48, 48, Color.BLUE));
        graphics.fillOval(2, 2, 44, 44);
        try (var document = new PDDocument()) {
            document.addPage(new PDPage(new PDRectangle(200, 150)));
            try (var content = new PDPageContentStream(document, document.getPage(0))) {
                content.drawImage(LosslessFactory.createFromImage(document, picture), 10, 10, 80, 80);
                content.drawImage(JPEGFactory.createFromImage(document, picture), 110, 60, 70, 70);
                for (int i = 0; i < 20; i++) {
                    content.setStrokingColor(Color.getHSBColor(i / 20f, 1, 0.8f));
                    content.moveTo(0, i * 7);
                    content.curveTo(60, 200, 140, -50, 200, 150 - i * 7);
                    content.stroke();
                }
            }
            var file = new ByteArrayOutputStream();
            document.save(file);
            return file.toByteArray();
        }
    }

    static String describe(BufferedImage image) {
        int width = image.getWidth(), height = image.getHeight();
        return width + "x" + height + " " + Arrays.hashCode(image.getRGB(0, 0, width, height, null, 0, width));
    }
}
