function push(list, value):
  pointers: list
  node = new 16
  node[0] = value
  M[8 + node] = list
  return node

function main():
  pointers: list
  list = null
  i = 0
more:
  i = i + 1
  list = push(list, i)
  if i < 4 goto more
  sum = 0
walk:
  link = list + 8
  safepoint
  sum = sum * 10 + M[link - 8]
  list = *link
  if list != null goto walk
  print sum
