# The caller and the callee of the generated functions. Both enforce the System V ABI.
    .text

# Calls %rdi with eight arguments. Returns a hash of its result, of the calls that it made, and of
# the callee-saved registers after it.
    .globl call_checked
call_checked:
    .irp register, rbp, rbx, r12, r13, r14, r15
    pushq %\register
    .endr
    movq %rdi, %rax
    movq $0, call_hash(%rip)
    .set seed, 0x1122334455667788
    .irp register, rbp, rbx, r12, r13, r14, r15, rdi, rsi, rdx, rcx, r8, r9, r10, r11
    .set seed, seed * 6364136223846793005 + 1
    movabsq $seed, %\register
    .endr
    subq $8, %rsp
    pushq %r11
    pushq %r10
    callq *%rax
    addq $24, %rsp
    addq call_hash(%rip), %rax
    .irp register, r15, r14, r13, r12, rbx, rbp
    imulq $31, %rax
    addq %\register, %rax
    popq %\register
    .endr
    retq

# Hashes %al, two register arguments and the alignment of the stack, and overwrites every other
# caller-saved register.
    .globl hash_arguments
hash_arguments:
    movzbl %al, %eax
    movq %rsp, %rcx
    andl $15, %ecx
    .irp operand, %rdi, %rsi, %rcx, call_hash(%rip)
    imulq $1000003, %rax
    addq \operand, %rax
    .endr
    movq %rax, call_hash(%rip)
    .irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    movq $-1, %\register
    .endr
    retq

    .bss
call_hash:
    .zero 8

    .section .note.GNU-stack,"",@progbits
