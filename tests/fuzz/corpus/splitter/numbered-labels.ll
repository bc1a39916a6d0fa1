define i32 @f(i32, i8*) {
  br label %3
; <label>:3:
  %4 = phi i32 [ %0, %2 ]
  ret i32 %4
}
