; LLVM IR: %n must outlive the call in the loop
declare i32 @weight(i32)

define i32 @total(ptr %items, i64 %n) {
entry:
  %none = icmp eq i64 %n, 0
  br i1 %none, label %done, label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %p = getelementptr i32, ptr %items, i64 %i
  %item = load i32, ptr %p
  %w = call i32 @weight(i32 %item)
  %t = add i32 %s, %w
  %j = add i64 %i, 1
  %more = icmp ult i64 %j, %n
  br i1 %more, label %loop, label %done

done:
  %r = phi i32 [ 0, %entry ], [ %t, %loop ]
  ret i32 %r
}
