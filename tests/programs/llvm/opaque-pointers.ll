; Accepted by LLVM 22.
declare i32 @may_throw(i32)
declare i32 @personality(...)
declare { i64, i1 } @llvm.sadd.with.overflow.i64(i64, i64)

define i32 @guarded(i32 %x) personality ptr @personality {
entry:
  %y = invoke i32 @may_throw(i32 %x)
          to label %done unwind label %handler
handler:
  %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr null
  %selector = extractvalue { ptr, i32 } %caught, 1
  %mine = icmp samesign ult i32 %selector, %x
  br i1 %mine, label %done, label %rethrow
rethrow:
  resume { ptr, i32 } %caught
done:
  %result = phi i32 [ %y, %entry ], [ %x, %handler ]
  ret i32 %result
}

define i128 @kinds(i128 %big, ptr %p, i64 %i) {
  %v = load <4 x float>, ptr %p
  %long = load x86_fp80, ptr %p
  %less = fcmp olt <4 x float> %v, splat (float 1.000000e+00)
  %picked = select <4 x i1> %less, <4 x float> %v, <4 x float> <float 0.0, float 1.0, float 2.0, float 3.0>
  %lane = extractelement <4 x float> %picked, i64 %i
  %whole = fptosi float %lane to i64
  %checked = call { i64, i1 } @llvm.sadd.with.overflow.i64(i64 %whole, i64 %i)
  %sum = extractvalue { i64, i1 } %checked, 0
  %old = atomicrmw add ptr %p, i64 %sum syncscope("singlethread") seq_cst, align 8
  %swap = cmpxchg weak ptr %p, i64 %old, i64 %sum acq_rel monotonic
  %cell = getelementptr inbounds nuw [4 x [4 x i64]], ptr %p, i64 %i, i64 %old, i64 %sum
  %asm = call i64 asm sideeffect "mov {$1, $0|$0, $1} # %i", "=r,r"(ptr %cell)
  %wide = zext nneg i64 %asm to i128
  %product = mul nsw i128 %wide, %big
  ret i128 %product
}
