; reg2mem puts a load before the second catchswitch, which breaks the module.
define i32 @nested(i32 %start) personality ptr @__CxxFrameHandler3 {
entry:
  %first = add i32 %start, 1
  invoke void @work(i32 %first) to label %done unwind label %inner

inner:
  %inner.switch = catchswitch within none [label %inner.catch] unwind label %outer

inner.catch:
  %inner.pad = catchpad within %inner.switch []
  catchret from %inner.pad to label %done

outer:
  %step = phi i32 [ %first, %inner ]
  %outer.switch = catchswitch within none [label %outer.catch] unwind to caller

outer.catch:
  %outer.pad = catchpad within %outer.switch []
  call void @work(i32 %step) [ "funclet"(token %outer.pad) ]
  catchret from %outer.pad to label %done

done:
  ret i32 %first
}

declare void @work(i32)
declare i32 @__CxxFrameHandler3(...)
