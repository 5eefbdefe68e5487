// Headers, calls and phis in several spellings.
func gcd(a, b) {
  top: ifz b goto out
  t = a mod b; a = b; b = t
  jump top
  label out
  ret a
}

factorial(n):
  L1: k ← φ(n, k₁)
      f ← PHI(1, f₁)
      IF k ≤ 1 THEN L3 ELSE L2
  L2: f₁ ← f × k
      k₁ ← k − 1
      GOTO L1
  L3: RETURN f
end

x := 12
param x
x := x + 6
param x
y := call gcd, 2
print x, y, factorial(y) / -call gcd(4, 6)
