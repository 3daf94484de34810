// Stresses numeric arrays: matrix products, elimination, a Fourier transform and a float filter.
public class Matrices {
    static double[][] multiply(double[][] a, double[][] b) {
        int n = a.length;
        double[][] c = new double[n][n];
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                double sum = 0;
                for (int k = 0; k < n; k++) sum += a[i][k] * b[k][j];
                c[i][j] = sum / n;
            }
        }
        return c;
    }

    static double eliminate(double[][] m) {
        double trace = 0;
        for (int p = 0; p < m.length; p++) {
            double[] pivot = m[p];
            for (int r = p + 1; r < m.length; r++) {
                double[] row = m[r];
                double factor = row[p] / (Math.abs(pivot[p]) + 1.0);
                for (int c = p; c < row.length; c++) row[c] -= factor * pivot[c];
            }
            trace += pivot[p];
        }
        return trace;
    }

    static void butterflies(double[] re, double[] im) {
        for (int half = 1; half < re.length; half <<= 1) {
            double wr = 1.0 - 1.0 / (half + 1), wi = 0.5 / half;
            for (int start = 0; start < re.length; start += 2 * half) {
                for (int i = start; i < start + half; i++) {
                    double tr = wr * re[i + half] - wi * im[i + half], ti = wr * im[i + half] + wi * re[i + half];
                    re[i + half] = (re[i] - tr) * 0.7;
                    im[i + half] = (im[i] - ti) * 0.7;
                    re[i] = (re[i] + tr) * 0.7;
                    im[i] = (im[i] + ti) * 0.7 + 0.01;
                }
            }
        }
    }

    static float smooth(float[] samples, float[] taps) {
        float peak = 0;
        for (int i = 0; i + taps.length < samples.length; i++) {
            float sum = 0;
            for (int t = 0; t < taps.length; t++) sum += samples[i + t] * taps[t];
            samples[i] = sum * 0.9f + i % 5;
            if (sum > peak) peak = sum;
        }
        return peak;
    }

    static int escapes(double cx, double cy) {
        double x = 0, y = 0;
        int steps = 0;
        while (x * x + y * y <= 4.0 && steps < 60) {
            double next = x * x - y * y + cx;
            y = 2.0 * x * y + cy;
            x = next;
            steps++;
        }
        return steps;
    }

    public static void main(String[] args) {
        int scale = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        double[][] a = new double[48][48];
        for (int i = 0; i < 48 * 48; i++) a[i / 48][i % 48] = i * 37 % 101 / 100.0;
        double[] re = new double[2048], im = new double[2048];
        float[] samples = new float[4000], taps = {0.1f, 0.2f, 0.1f, 0.2f, 0.1f, 0.2f, 0.05f, 0.05f};
        double total = 0;
        for (int round = 0; round < 70 * scale; round++) {
            total += eliminate(multiply(a, a)) + smooth(samples, taps);
            butterflies(re, im);
            for (int i = 0; i < 2500; i++) total += escapes(i % 50 / 20.0 - 2, i / 50 / 25.0 - 1);
            total += re[round % 2048];
        }
        System.out.println((long) total);
    }
}
