; Accepted by LLVM 14. The type %0 shares its name with a value.
%0 = type { i32, double }
%struct.pair = type <{ i8, [2 x %0] }>

@targets = constant [2 x i8*] [
  i8* blockaddress(@dispatch, %odd),
  i8* blockaddress(@dispatch, %"even case")
]
@text = constant [6 x i8] c"; %d}\00"

declare i32 @printf(i8*, ...)
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
declare i32 @llvm.ctpop.i32(i32)

define double @member(%0* %0, %struct.pair %1) {
  %3 = getelementptr inbounds %0, %0* %0, i64 0, i32 1
  %4 = load double, double* %3, align 8
  %5 = extractvalue %struct.pair %1, 1, 0, 1
  %6 = fadd fast double %4, %5
  ret double %6
}

define i32 @dispatch(i32 %n, i8* %to, i32 (i32)* %next) {
entry:
  switch i32 %n, label %jump [
    i32 1, label %odd
    i32 2, label %"even case"
    i32 3, label %odd
  ]
jump:
  %where = select i1 true, i8* %to, i8* blockaddress(@dispatch, %odd)
  indirectbr i8* %where, [label %odd, label %"even case"]
odd:
  %format = phi i8* [ getelementptr inbounds ([6 x i8], [6 x i8]* @text, i64 0, i64 2), %entry ], [ getelementptr inbounds ([6 x i8], [6 x i8]* @text, i64 0, i64 2), %entry ], [ %to, %jump ]
  %printed = call i32 (i8*, ...) @printf(i8* noundef %format, i32 %n)
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* align 1 %to, i8* %format, i64 2, i1 false)
  br label %"even case"
"even case":
  %bits = tail call i32 @llvm.ctpop.i32(i32 %n)
  %result = tail call i32 %next(i32 %bits)
  ret i32 %result
}

define i64 addrspace(1)* @walk(i64 addrspace(1)* %object) {
  %field = getelementptr i64, i64 addrspace(1)* %object, i64 1
  %bytes = bitcast i64 addrspace(1)* %field to i8 addrspace(1)*
  %ignored = call i32 (i8*, ...) @printf(i8* null)
  store i8 0, i8 addrspace(1)* %bytes
  ret i64 addrspace(1)* %field
}
