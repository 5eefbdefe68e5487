/** The source of graal-mix.cfg: `mix` keeps values live across calls, so that Graal spills them. */
public class Mix {
    static long step(long x) {
        return x * 31 + 7;
    }

    static long mix(long a, long b, int n) {
        for (int i = 0; i < n; i++) {
            long t = step(a);
            a = b;
            b = t;
        }
        return a - b;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 20_000; i++) {
            sum += mix(i, sum, i % 5);
        }
        System.out.println(sum);
    }
}
