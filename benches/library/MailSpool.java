// Stresses bulk work on bytes and text: charsets, Base64, digests, URL coding, readers and an LRU cache.
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

public class MailSpool {
    static final int ROUNDS = 700;
    static final String[] WORDS = {"invoice", "Grüße", "meeting", "tomorrow", "résumé", "東京", "attached", "50%", "thanks"};

    static String compose(int number) {
        StringJoiner body = new StringJoiner("\r\n");
        for (int line = 0; line < 20; line++) {
            StringJoiner words = new StringJoiner(" ");
            for (int word = 0; word < 8; word++) words.add(WORDS[(number % 97 * line + word * word) % WORDS.length]);
            body.add(words.toString());
        }
        return body.toString();
    }

    static int read(byte[] encoded) throws IOException {
        byte[] bytes = Base64.getMimeDecoder().decode(encoded);
        BufferedReader reader = new BufferedReader(new InputStreamReader(new ByteArrayInputStream(bytes), StandardCharsets.UTF_8));
        String link = URLEncoder.encode(reader.readLine(), StandardCharsets.UTF_8);
        int result = URLDecoder.decode(link, StandardCharsets.UTF_8).length();
        for (String line; (line = reader.readLine()) != null; ) {
            result = result * 31 + line.toUpperCase(Locale.ROOT).replace("MEETING", "call").indexOf("THANKS");
        }
        return result;
    }

    public static void main(String[] args) throws IOException, NoSuchAlgorithmException {
        int scale = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        Map<String, byte[]> spool = new LinkedHashMap<>(16, 0.75f, true);
        long checksum = 0;
        for (int round = 0; round < ROUNDS * scale; round++) {
            byte[] body = compose(round).getBytes(StandardCharsets.UTF_8);
            String key = HexFormat.of().formatHex(digest.digest(body));
            byte[] stored = spool.computeIfAbsent(key, unused -> Base64.getMimeEncoder().encode(body));
            if (spool.size() > 6) spool.remove(spool.keySet().iterator().next());
            checksum = checksum * 31 + read(stored) + key.hashCode();
        }
        System.out.println(checksum);
    }
}
