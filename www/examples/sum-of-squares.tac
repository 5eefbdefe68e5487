    p = new 8
    i = 0
    s = 0
L1: if i >= n goto L2
    t = i * i
    s = s + t
    i = i + 1
    goto L1
L2: t = s + 1
    r = t / 2
    q = new 8
    M[q] = r
    M[p] = q
    return p
