# Three-address code: who spills in the loop?
n := 5
a := 0
b := 1
sum := 0

# Four values live all the way round, and
# the nested product needs a temporary.
loop:
  if n <= 0 goto done
  sum := sum + a * b
  t := a + b
  a := b
  b := t
  n := n - 1
  goto loop

done:
  print sum
