// Stresses double fields and small methods: bodies under gravity, and rays against spheres.
public class Planets {
    static final class Body { double x, y, z, vx, vy, vz, mass; }

    record Vector(double x, double y, double z) {
        Vector minus(Vector o) { return new Vector(x - o.x, y - o.y, z - o.z); }
        double dot(Vector o) { return x * o.x + y * o.y + z * o.z; }
    }

    static void advance(Body[] bodies, double dt) {
        for (int i = 0; i < bodies.length; i++) {
            Body a = bodies[i];
            for (int j = i + 1; j < bodies.length; j++) {
                Body b = bodies[j];
                double dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
                double squared = dx * dx + dy * dy + dz * dz + 0.01;
                double pull = dt / (squared * Math.sqrt(squared));
                a.vx -= dx * b.mass * pull;
                a.vy -= dy * b.mass * pull;
                a.vz -= dz * b.mass * pull;
                b.vx += dx * a.mass * pull;
                b.vy += dy * a.mass * pull;
                b.vz += dz * a.mass * pull;
            }
        }
        for (Body b : bodies) {
            b.x += dt * b.vx;
            b.y += dt * b.vy;
            b.z += dt * b.vz;
        }
    }

    static double distanceAlong(Vector ray, Body body) {
        Vector centre = new Vector(body.x, body.y, body.z).minus(new Vector(0, 0, -30));
        double along = centre.dot(ray), gap = along * along - centre.dot(centre) + body.mass * 9;
        return gap < 0 ? 100 : along - Math.sqrt(gap);
    }

    public static void main(String[] args) {
        int scale = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        Body[] bodies = new Body[12];
        for (int i = 0; i < bodies.length; i++) {
            bodies[i] = new Body();
            bodies[i].x = i - 6;
            bodies[i].y = i * i % 7;
            bodies[i].z = i % 3;
            bodies[i].mass = 1 + i * 0.1;
        }
        double total = 0;
        for (int step = 0; step < 20_000 * scale; step++) {
            advance(bodies, 0.001);
            for (Body body : bodies) total += distanceAlong(new Vector(step % 9 * 0.01, 0.05, 0.99), body);
        }
        System.out.println((long) total);
    }
}
