# x86 with variables, destination last.
# %rax and the other registers are
# precolored. The call clobbers most of
# them, so sum and i need callee-saved
# ones.
        movq $0, sum
        movq $10, i
loop:   movq i, %rdi
        callq square
        addq %rax, sum
        decq i
        jne loop
        movq $10, n
        movq sum, %rax
        cqto
        idivq n
        retq
