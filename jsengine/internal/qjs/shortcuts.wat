;; Shortcuts for the common cases of QuickJS's hottest functions. Each function that has the name of
;; one of QuickJS's takes its place, and calls $original for all that it does not handle itself.
;; rewrite.Module.Define describes the notation, and tune.go gives the names their meaning.
;;
;; Nothing here burns fuel, so every loop must be short.

;;; Values and strings

(func $tag (param $v i64) (result i32)
  (i32.wrap_i64 (i64.shr_u $v (i64.const 32))))

(func $box (param $tag $payload i32) (result i64)
  (i64.or (i64.shl (i64.extend_i32_u $tag) (i64.const 32)) (i64.extend_i32_u $payload)))

(func $retain (param $at i32)
  (local.set $at (i32.sub $at blockRefCount))
  (i32.store $at (i32.add (i32.load $at) 1)))

(func $dup (param $v i64) (result i64)
  (if (i64.ge_u $v (i64.const firstCounted)) (then (call $retain (i32.wrap_i64 $v))))
  $v)

(func $length (param $s i32) (result i32)
  (i32.and (i32.load offset=stringLength $s) 0x7fffffff))

(func $strv (param $s i32) (result i32)
  (if (i32.and (i32.load offset=stringFlags $s) stringKindMask) (then (return (call $original $s))))
  (i32.add $s stringChars))

;; Everything is read before anything is written, since the two ranges may overlap.
(func $memory.copy (param $to $from $size i32) (local $a $b $c $d i64) (local $x $y i32)
  (if (i32.le_u (i32.sub $size 1) 2) (then
    (local.set $x (i32.load8_u (i32.add $from (i32.shr_u $size 1))))
    (local.set $y (i32.load8_u (i32.add $from (i32.sub $size 1))))
    (i32.store8 $to (i32.load8_u $from))
    (i32.store8 (i32.add $to (i32.shr_u $size 1)) $x)
    (i32.store8 (i32.add $to (i32.sub $size 1)) $y)
    (return)))
  (if (i32.le_u (i32.sub $size 4) 3) (then
    (local.set $x (i32.load (i32.add $from (i32.sub $size 4))))
    (i32.store $to (i32.load $from))
    (i32.store (i32.add $to (i32.sub $size 4)) $x)
    (return)))
  (if (i32.le_u (i32.sub $size 8) 8) (then
    (local.set $a (i64.load (i32.add $from (i32.sub $size 8))))
    (i64.store $to (i64.load $from))
    (i64.store (i32.add $to (i32.sub $size 8)) $a)
    (return)))
  (if (i32.le_u (i32.sub $size 16) 16) (then
    (local.set $x (i32.add $from (i32.sub $size 16)))
    (local.set $y (i32.add $to (i32.sub $size 16)))
    (local.set $b (i64.load offset=8 $from))
    (local.set $a (i64.load $from))
    (local.set $d (i64.load offset=8 $x))
    (local.set $c (i64.load $x))
    (i64.store offset=8 $to $b)
    (i64.store $to $a)
    (i64.store offset=8 $y $d)
    (i64.store $y $c)
    (return)))
  (call $original $to $from $size))

;;; Allocation

(func $unlink (param $link i32) (local $prev $next i32)
  (local.set $next (i32.load offset=listNext $link))
  (local.set $prev (i32.load offset=listPrev $link))
  (i32.store offset=listNext $prev $next)
  (i32.store offset=listPrev $next $prev))

(func $blockSize (param $class i32) (result i32)
  (if (i32.le_u $class 14) (then (return (i32.shl (i32.add $class 2) 3))))
  (select (i32.shl (i32.sub $class 6) 4) (i32.shl (i32.sub $class 14) 5) (i32.le_u $class 22)))

(func $js_malloc_rt (param $rt $size i32) (result i32) (local $class $blockSize $list $arena $index $block $next i32)
  (block $slow
    (br_if $slow (i32.ge_u (i32.sub $size 1) 248))
    (local.set $class (select
      (i32.shr_u (i32.sub $size 1) 3)
      (i32.add (i32.shr_u (i32.add $size 23) 4) 6)
      (i32.le_u $size 120)))
    (local.set $list (i32.add (i32.add $rt runtimeFreeArenas) (i32.shl $class 3)))
    (br_if $slow (i32.eq (local.tee $arena (i32.load offset=listNext $list)) $list))
    (local.set $blockSize (call $blockSize $class))
    (local.set $index (i32.load16_u offset=arenaFirstFree $arena))
    (local.set $block (i32.add (i32.add $arena arenaBlocks) (i32.mul $index $blockSize)))
    (i32.store16 offset=arenaFirstFree $arena (local.tee $next (i32.load16_u $block)))
    (i32.store16 $block $index)
    (i32.store16 offset=arenaUsed $arena (i32.add (i32.load16_u offset=arenaUsed $arena) 1))
    (i32.store offset=runtimeMallocSize $rt (i32.add (i32.load offset=runtimeMallocSize $rt) $blockSize))
    (i32.store offset=runtimeMallocCount $rt (i32.add (i32.load offset=runtimeMallocCount $rt) 1))
    (if (i32.eq $next noBlock) (then (call $unlink $arena)))
    (return (i32.add $block blockHeaderSize)))
  (call $original $rt $size))

;; QuickJS frees an arena with its last block, so a loop that makes and drops one value would build
;; an arena in each turn. This keeps an empty arena if no other of its size has room.
(func $js_free_rt (param $rt $at i32) (local $block $index $class $blockSize $arena $used $first $list $next i32)
  (if (i32.eqz $at) (then (return)))
  (block $slow
    (local.set $class (i32.load8_u offset=blockSizeClass (local.tee $block (i32.sub $at blockHeaderSize))))
    (br_if $slow (i32.eq (local.tee $index (i32.load16_u $block)) noBlock))
    (local.set $blockSize (call $blockSize $class))
    (local.set $arena (i32.sub (i32.sub $block arenaBlocks) (i32.mul $index $blockSize)))
    (local.set $first (i32.load16_u offset=arenaFirstFree $arena))
    (if (i32.eq (local.tee $used (i32.load16_u offset=arenaUsed $arena)) 1) (then
      (br_if $slow (i32.ne (i32.load offset=listNext $arena) (i32.load offset=listPrev $arena)))))
    (i32.store16 $block $first)
    (i32.store16 offset=arenaFirstFree $arena $index)
    (i32.store16 offset=arenaUsed $arena (i32.sub $used 1))
    (i32.store offset=runtimeMallocSize $rt (i32.sub (i32.load offset=runtimeMallocSize $rt) $blockSize))
    (i32.store offset=runtimeMallocCount $rt (i32.sub (i32.load offset=runtimeMallocCount $rt) 1))
    (if (i32.eq $first noBlock) (then
      (local.set $list (i32.add (i32.add $rt runtimeFreeArenas) (i32.shl $class 3)))
      (i32.store offset=listNext $arena (local.tee $next (i32.load offset=listNext $list)))
      (i32.store offset=listPrev $arena $list)
      (i32.store offset=listNext $list $arena)
      (i32.store offset=listPrev $next $arena)))
    (return))
  (call $original $rt $at))

;; The next function calls this one for a value's last reference.
(func $JS_FreeValueRT (param $rt i32) (param $v i64) (local $s i32)
  (block $slow
    (br_if $slow (i32.ne (call $tag $v) tagString))
    (br_if $slow (i32.shr_u (i32.load offset=stringFlags (local.tee $s (i32.wrap_i64 $v))) stringKindShift))
    (call $unlink (i32.add $s stringLink))
    (return (call $js_free_rt $rt $s)))
  (call $original $rt $v))

(func $JS_FreeValueRT (param $rt i32) (param $v i64) (local $at $count i32)
  (if (i64.ge_u $v (i64.const firstCounted)) (then
    (if (i32.gt_s (local.tee $count (i32.load (local.tee $at (i32.sub (i32.wrap_i64 $v) blockRefCount)))) 1)
      (then (i32.store $at (i32.sub $count 1)))
      (else (call $original $rt $v))))))

;; This reads the runtime only when it is needed.
(func $JS_FreeValue (param $ctx i32) (param $v i64) (local $at $count i32)
  (if (i64.ge_u $v (i64.const firstCounted)) (then
    (if (i32.gt_s (local.tee $count (i32.load (local.tee $at (i32.sub (i32.wrap_i64 $v) blockRefCount)))) 1)
      (then (i32.store $at (i32.sub $count 1)))
      (else (call $original $ctx $v))))))

(func $js_free_shape (param $rt $shape i32) (local $at $count i32)
  (if (i32.gt_s (local.tee $count (i32.load (local.tee $at (i32.sub $shape blockRefCount)))) 1)
    (then (i32.store $at (i32.sub $count 1)))
    (else (call $original $rt $shape))))

;;; Comparing and hashing

(func $js_string_memcmp (param $a $b $count i32) (result i32) (local $end $order i32)
  (if (i32.or (i32.gt_u $count 64) (i32.lt_s (i32.or (i32.load $a) (i32.load $b)) 0)) (then
    (return (call $original $a $b $count))))
  (local.set $end (i32.add (local.tee $a (call $strv $a)) $count))
  (local.set $b (call $strv $b))
  (loop $next
    (if (i32.eq $a $end) (then (return 0)))
    (local.set $order (i32.sub (i32.load8_u $a) (i32.load8_u $b)))
    (local.set $a (i32.add $a 1))
    (local.set $b (i32.add $b 1))
    (br_if $next (i32.eqz $order)))
  $order)

(func $js_strict_eq2 (param $a $b i64) (param $mode i32) (result i32) (local $length i32)
  (if (i64.lt_u (i64.or $a $b) (i64.const 0x100000000)) (then (return (i64.eq $a $b))))
  (if (i32.and (i32.eq (call $tag $a) tagString) (i32.eq (call $tag $b) tagString)) (then
    (if (i64.eq $a $b) (then (return 1)))
    (if (i32.ne (local.tee $length (call $length (i32.wrap_i64 $a))) (call $length (i32.wrap_i64 $b))) (then (return 0)))
    (return (i32.eqz (call $js_string_memcmp (i32.wrap_i64 $a) (i32.wrap_i64 $b) $length)))))
  (call $original $a $b $mode))

(func $hash_string8 (param $at $count $hash i32) (result i32) (local $end i32)
  (if (i32.ge_u (i32.sub $count 1) 64) (then (return (call $original $at $count $hash))))
  (local.set $end (i32.add $at $count))
  (loop $next
    (local.set $hash (i32.add (i32.mul $hash stringHashFactor) (i32.load8_u $at)))
    (br_if $next (i32.ne (local.tee $at (i32.add $at 1)) $end)))
  (i32.xor $hash (i32.mul $count atomHashFactor)))

;; A Map picks a bucket by the low bits, which QuickJS leaves the same for all small integers.
(func $map_hash_key (param $ctx i32) (param $key i64) (result i32) (local $hash i32)
  (local.set $hash (call $original $ctx $key))
  (local.set $hash (i32.mul (i32.xor $hash (i32.shr_u $hash 16)) atomHashFactor))
  (i32.xor $hash (i32.shr_u $hash 16)))

;;; Properties

;; This looks at the first two properties of a bucket.
(func $find_own_property (param $result $object $atom i32) (result i32) (local $shape $mask $table $index $property i32)
  (local.set $mask (i32.load offset=shapeHashMask (local.tee $shape (i32.load offset=objectShape $object))))
  (local.set $table (i32.add $shape (i32.shl $mask 2)))
  (local.set $index (i32.load offset=shapeHashTable
    (i32.sub $table (i32.shl (i32.shr_u (i32.mul $atom atomHashFactor) (i32.clz $mask)) 2))))
  ;; Indexes count from 1, and the table is short of its last entry.
  (local.set $table (i32.add $table shapeHashTable+4+-8))
  (block $found
    (if (i32.eqz $index) (then (i32.store $result 0) (return 0)))
    (br_if $found (i32.eq (i32.load offset=propertyAtom (local.tee $property (i32.add $table (i32.shl $index 3)))) $atom))
    (if (i32.eqz (local.tee $index (i32.and (i32.load $property) propertyNextMask))) (then (i32.store $result 0) (return 0)))
    (br_if $found (i32.eq (i32.load offset=propertyAtom (local.tee $property (i32.add $table (i32.shl $index 3)))) $atom))
    (return (call $original $result $object $atom)))
  (i32.store $result (i32.add (i32.load offset=objectProps $object) (i32.shl (i32.sub $index 1) 3)))
  $property)

;; This finds plain values, up to three objects deep.
(func $JS_GetPropertyInternal (param $ctx i32) (param $v i64) (param $atom i32) (param $this i64) (param $throws i32) (result i64)
  (local $object $property $depth i32)
  (block $slow
    (br_if $slow (i32.lt_s $atom 0))
    (local.set $object (i32.wrap_i64 $v))
    (if (i32.ne (call $tag $v) tagObject) (then
      (br_if $slow (i32.ne (call $tag $v) tagString))
      (if (i32.eq $atom atomLength) (then (return (i64.extend_i32_u (call $length $object)))))
      (local.set $object (i32.load offset=stringProto (i32.load offset=contextClassProtos $ctx)))))
    (loop $next
      (if (local.tee $property (call $find_own_property foundProperty $object $atom)) (then
        (br_if $slow (i32.shr_u (i32.load $property) propertyKindShift))
        (return (call $dup (i64.load (i32.load foundProperty))))))
      (br_if $slow (i32.gt_u (i32.load16_u offset=objectClass $object) classArray))
      (br_if $slow (i32.eqz (local.tee $object (i32.load offset=shapeProto (i32.load offset=objectShape $object)))))
      (br_if $next (i32.lt_u (local.tee $depth (i32.add $depth 1)) 3))))
  (call $original $ctx $v $atom $this $throws))

;; Each Latin-1 character is made once.
(func $js_new_string_char (param $ctx $unit i32) (result i64) (local $entry $s i32) (local $v i64)
  (if (i32.gt_u $unit 0xff) (then (return (call $original $ctx $unit))))
  (if (i32.eqz (local.tee $s (i32.load (local.tee $entry (i32.add characters (i32.shl $unit 2)))))) (then
    (if (i32.ne (call $tag (local.tee $v (call $original $ctx $unit))) tagString) (then (return $v)))
    (i32.store $entry (local.tee $s (i32.wrap_i64 $v)))))
  (call $retain $s)
  (call $box tagString $s))

;; This borrows the atom of a short Latin-1 string, if it is among the first four of its bucket, or returns 0.
(func $findAtom (param $rt $s i32) (result i32) (local $length $hash $atom $other $steps i32)
  (if (i32.gt_u (local.tee $length (i32.load offset=stringLength $s)) 64) (then (return 0)))
  (local.set $hash (i32.load offset=stringFlags $s))
  (if (i32.ne (i32.shr_u $hash atomTypeShift) atomTypeString) (then
    (local.set $hash (i32.or plainAtom (i32.and stringHashMask (call $hash_string8 (call $strv $s) $length atomTypeString))))))
  (local.set $atom (i32.load (i32.add
    (i32.load offset=runtimeAtomBuckets $rt)
    (i32.shl (i32.and (i32.and $hash stringHashMask) (i32.sub (i32.load offset=runtimeAtomBucketCount $rt) 1)) 2))))
  (loop $next
    (if (i32.eqz $atom) (then (return 0)))
    (local.set $other (i32.load (i32.add (i32.load offset=runtimeAtoms $rt) (i32.shl $atom 2))))
    (if (i32.eq $other $s) (then (return $atom)))
    (if (i32.and (i32.eq (i32.load offset=stringFlags $other) $hash) (i32.eq (i32.load offset=stringLength $other) $length)) (then
      (if (i32.eqz (call $js_string_memcmp $other $s $length)) (then (return $atom)))))
    (local.set $atom (i32.load offset=stringNextAtom $other))
    (br_if $next (i32.lt_u (local.tee $steps (i32.add $steps 1)) 4)))
  0)

;; This is for counts[key]. It returns where a plain object keeps the writable value of a string key, or 0.
(func $findEntry (param $ctx i32) (param $v $key i64) (result i32) (local $atom $property i32)
  (block $none
    (br_if $none (i32.or (i32.ne (call $tag $v) tagObject) (i32.ne (call $tag $key) tagString)))
    (br_if $none (i32.ne (i32.load16_u offset=objectClass (i32.wrap_i64 $v)) classObject))
    (br_if $none (i32.eqz (local.tee $atom (call $findAtom (i32.load offset=contextRuntime $ctx) (i32.wrap_i64 $key)))))
    (br_if $none (i32.eqz (local.tee $property (call $find_own_property foundProperty (i32.wrap_i64 $v) $atom))))
    (br_if $none (i32.ne (i32.and (i32.shr_u (i32.load $property) propertyFlagsShift) propertyKindMask+propertyWritable) propertyWritable))
    (return (i32.load foundProperty)))
  0)

(func $JS_SetPropertyValue (param $ctx i32) (param $v $key $value i64) (param $flags i32) (result i32) (local $at i32) (local $former i64)
  (if (i32.eqz (local.tee $at (call $findEntry $ctx $v $key))) (then (return (call $original $ctx $v $key $value $flags))))
  (local.set $former (i64.load $at))
  (i64.store $at $value)
  (call $JS_FreeValue $ctx $former)
  (call $JS_FreeValue $ctx $key)
  1)

(func $JS_GetPropertyValue (param $ctx i32) (param $v $key i64) (result i64) (local $at $index i32)
  (if (call $tag $key) (then
    (if (local.tee $at (call $findEntry $ctx $v $key)) (then
      (call $JS_FreeValue $ctx $key)
      (return (call $dup (i64.load $at)))))))
  (block $slow
    (br_if $slow (call $tag $key))
    (local.set $at (i32.wrap_i64 $v))
    (local.set $index (i32.wrap_i64 $key))
    (if (i32.eq (call $tag $v) tagObject) (then
      (br_if $slow (i32.ne (i32.load16_u offset=objectClass $at) classArray))
      (br_if $slow (i32.ge_u $index (i32.load offset=arrayCount $at)))
      (return (call $dup (i64.load (i32.add (i32.load offset=arrayValues $at) (i32.shl $index 3)))))))
    (br_if $slow (i32.ne (call $tag $v) tagString))
    (br_if $slow (i32.ge_u $index (call $length $at)))
    (if (i32.lt_s (i32.load $at) 0) (then
      (return (call $js_new_string_char $ctx (i32.load16_u (i32.add (call $strv $at) (i32.shl $index 1)))))))
    (return (call $js_new_string_char $ctx (i32.load8_u (i32.add (call $strv $at) $index)))))
  (call $original $ctx $v $key))

(func $hasRecordShape (param $ctx $object i32) (result i32) (local $shape i32)
  (local.set $shape (i32.load offset=objectShape $object))
  (i32.and
    (i32.and
      (i32.eq (i32.load offset=shapeProto $shape) (i32.load offset=objectProto (i32.load offset=contextClassProtos $ctx)))
      (i32.le_u (i32.load offset=shapeCount $shape) 32))
    (i32.and (i32.load8_u offset=shapeIsHashed $shape) (i32.eq (i32.load16_u offset=objectClass $object) classObject))))

;; A new function is given its length and then its name.
(func $isNewFunction (param $ctx $object i32) (result i32) (local $shape i32)
  (local.set $shape (i32.load offset=objectShape $object))
  (i32.and
    (i32.and
      (i32.eq (i32.load offset=shapeProto $shape) (i32.load offset=functionProto (i32.load offset=contextClassProtos $ctx)))
      (i32.le_u (i32.load offset=shapeCount $shape) 2))
    (i32.load8_u offset=shapeIsHashed $shape)))

;; QuickJS extends a shape in place when one object has it, so each turn of a loop that builds a record
;; or a function would build its shapes again. Keeping recent shapes alive lets the next turn find them.
(func $add_property (param $ctx $object $atom $flags i32) (result i32) (local $shape $entry $former i32)
  (local.set $shape (i32.load offset=objectShape $object))
  (block $done
    (br_if $done (i32.ne (i32.load (i32.sub $shape blockRefCount)) 1))
    (br_if $done (i32.lt_s $atom 0))
    (br_if $done (i32.eqz (i32.or (call $hasRecordShape $ctx $object) (call $isNewFunction $ctx $object))))
    (local.set $entry (i32.add recentShapes (i32.shl (i32.shr_u (i32.load offset=shapeHash $shape) 24) 2)))
    (if (local.tee $former (i32.load $entry)) (then (call $js_free_shape (i32.load offset=contextRuntime $ctx) $former)))
    (i32.store $entry $shape)
    (call $retain $shape))
  (call $original $ctx $object $atom $flags))

;; Spreading a record into an empty object gives that the record's shape.
(func $JS_CopyDataProperties (param $ctx i32) (param $target $source $excluded i64) (param $assigns i32) (result i32)
  (local $to $from $shape $count $i $property $atom $values $rt i32)
  (block $slow
    (br_if $slow (i32.or $assigns (i32.eq (call $tag $excluded) tagObject)))
    (br_if $slow (i32.or (i32.ne (call $tag $source) tagObject) (i32.ne (call $tag $target) tagObject)))
    (br_if $slow (i32.eqz (call $hasRecordShape $ctx (local.tee $to (i32.wrap_i64 $target)))))
    (br_if $slow (i32.eqz (call $hasRecordShape $ctx (local.tee $from (i32.wrap_i64 $source)))))
    (br_if $slow (i32.load offset=shapeCount (i32.load offset=objectShape $to)))
    (br_if $slow (i32.eqz (local.tee $count (i32.load offset=shapeCount (local.tee $shape (i32.load offset=objectShape $from))))))
    (local.set $rt (i32.load offset=contextRuntime $ctx))
    (local.set $property (i32.add (i32.add $shape shapeHashTable+4) (i32.shl (i32.load offset=shapeHashMask $shape) 2)))
    (loop $next
      (br_if $slow (i32.ne (i32.shr_u (i32.load $property) propertyFlagsShift) propertyOrdinary))
      (br_if $slow (i32.le_s (local.tee $atom (i32.load offset=propertyAtom $property)) 0))
      (br_if $slow (i32.ne atomTypeString (i32.shr_u
        (i32.load offset=stringFlags (i32.load (i32.add (i32.load offset=runtimeAtoms $rt) (i32.shl $atom 2)))) atomTypeShift)))
      (local.set $property (i32.add $property propertySize))
      (br_if $next (i32.lt_u (local.tee $i (i32.add $i 1)) $count)))
    (br_if $slow (i32.eqz (local.tee $values (call $js_malloc_rt $rt (i32.shl (i32.load offset=shapeCapacity $shape) 3)))))
    (local.set $from (i32.load offset=objectProps $from))
    (local.set $i (i32.shl $count 3))
    (loop $next
      (local.set $i (i32.sub $i 8))
      (i64.store (i32.add $values $i) (call $dup (i64.load (i32.add $from $i))))
      (br_if $next $i))
    (call $js_free_rt $rt (i32.load offset=objectProps $to))
    (call $js_free_shape $rt (i32.load offset=objectShape $to))
    (call $retain $shape)
    (i32.store offset=objectProps $to $values)
    (i32.store offset=objectShape $to $shape)
    (return 0))
  (call $original $ctx $target $source $excluded $assigns))

;;; Making and freeing objects

;; Memory runs out only by a panic in Go, so an allocation that fails is a trap.
(func $JS_NewObjectFromShape (param $ctx $shape $class $given i32) (result i64) (local $rt $object $values $last i32)
  (block $slow
    (br_if $slow (i32.or $given (i32.gt_u $class classArray)))
    (br_if $slow (i32.and (i32.eq $class classArray) (i32.ne $shape (i32.load offset=contextArrayShape $ctx))))
    (local.set $rt (i32.load offset=contextRuntime $ctx))
    (br_if $slow (i32.gt_u (i32.load offset=runtimeMallocSize $rt) (i32.load offset=runtimeGCThreshold $rt)))
    (local.set $values (call $js_malloc_rt $rt (i32.shl (i32.load offset=shapeCapacity $shape) 3)))
    (local.set $object (call $js_malloc_rt $rt objectSize))
    (if (i32.or (i32.eqz $values) (i32.eqz $object)) (then (unreachable)))
    (i64.store offset=arrayCount $object (i64.const 0))
    (i64.store offset=arrayCapacity $object (i64.const 0))
    (i32.store offset=objectWeakRefs $object 0)
    (i32.store offset=objectProps $object $values)
    (i32.store offset=objectShape $object $shape)
    (i32.store16 offset=objectClass $object $class)
    (i32.store16 offset=objectFlags $object (select flagExtensible+flagExotic+flagFastArray flagExtensible (i32.eq $class classArray)))
    (i32.store offset=listPrev $object (local.tee $last (i32.load offset=runtimeGCObjects+listPrev $rt)))
    (i32.store offset=listNext $object (i32.add $rt runtimeGCObjects))
    (i32.store offset=runtimeGCObjects+listPrev $rt $object)
    (i32.store offset=listNext $last $object)
    (i32.store offset=blockRefCount (local.tee $last (i32.sub $object blockHeaderSize)) 1)
    (i32.store8 offset=blockType $last 0)
    ;; An array's length.
    (i64.store $values (i64.const 0))
    (return (call $box tagObject $object)))
  (call $original $ctx $shape $class $given))

;; QuickJS queues the objects that this sets free, so it does not recurse.
(func $free_gc_object (param $rt $object i32) (local $shape $count $items $values $property $i i32)
  (block $slow
    (br_if $slow (i32.and (i32.load8_u offset=blockType (i32.sub $object blockHeaderSize)) 0x7f))
    (br_if $slow (i32.or (i32.load offset=objectWeakRefs $object) (i32.gt_u (i32.load16_u offset=objectClass $object) classArray)))
    (br_if $slow (i32.eq (i32.load8_u offset=runtimeGCPhase $rt) phaseRemovingCycles))
    (if (i32.eq (i32.load16_u offset=objectClass $object) classArray) (then
      (br_if $slow (i32.gt_u (local.tee $items (i32.load offset=arrayCount $object)) 16))))
    (br_if $slow (i32.gt_u (local.tee $count (i32.load offset=shapeCount (local.tee $shape (i32.load offset=objectShape $object)))) 16))
    (local.set $property (i32.add (i32.add $shape shapeHashTable+4) (i32.shl (i32.load offset=shapeHashMask $shape) 2)))
    (local.set $values (i32.load offset=objectProps $object))
    (local.set $count (i32.shl $count 3))
    (loop $next
      (if (i32.lt_u $i $count) (then
        (br_if $slow (i32.shr_u (i32.load (i32.add $property $i)) propertyKindShift))
        (local.set $i (i32.add $i 8))
        (br $next))))
    (call $unlink $object)
    (loop $next
      (if $count (then
        (call $JS_FreeValueRT $rt (i64.load (i32.add $values (local.tee $count (i32.sub $count 8)))))
        (br $next))))
    (call $js_free_rt $rt $values)
    (call $js_free_shape $rt $shape)
    (if (i32.eq (i32.load16_u offset=objectClass $object) classArray) (then
      (local.set $values (i32.load offset=arrayValues $object))
      (loop $next
        (if $items (then
          (call $JS_FreeValueRT $rt (i64.load (i32.add $values (i32.shl (local.tee $items (i32.sub $items 1)) 3))))
          (br $next))))
      (call $js_free_rt $rt $values)))
    (return (call $js_free_rt $rt $object)))
  (call $original $rt $object))

;;; Arrays

(func $isPlainArray (param $ctx i32) (param $v i64) (result i32) (local $object i32)
  (if (i32.ne (call $tag $v) tagObject) (then (return 0)))
  (i32.and
    (i32.eq (i32.load offset=objectShape (local.tee $object (i32.wrap_i64 $v))) (i32.load offset=contextArrayShape $ctx))
    (i32.eq (i32.and (i32.load offset=objectFlags $object) plainArrayMask) plainArray)))

;; This adds an item at the end, for map, filter and their like. It is false if it cannot.
(func $append (param $ctx i32) (param $v $index $item i64) (result i32) (local $array $count $length i32)
  (if (i32.eqz (call $isPlainArray $ctx $v)) (then (return 0)))
  (local.set $count (i32.load offset=arrayCount (local.tee $array (i32.wrap_i64 $v))))
  (if (i64.ne $index (i64.extend_i32_u $count)) (then (return 0)))
  (if (i32.load offset=4 (local.tee $length (i32.load offset=objectProps $array))) (then (return 0)))
  (if (i32.eq $count (i32.load offset=arrayCapacity $array)) (then
    (if $count (then (return 0)))
    ;; A short array gets all its room at once.
    (if (call $expand_fast_array $ctx $array (select (i32.load $length) 4 (i32.lt_u (i32.sub (i32.load $length) 1) 16))) (then (unreachable)))))
  (i64.store (i32.add (i32.load offset=arrayValues $array) (i32.shl $count 3)) $item)
  (i32.store offset=arrayCount $array (local.tee $count (i32.add $count 1)))
  (if (i32.gt_u $count (i32.load $length)) (then (i32.store $length $count)))
  1)

(func $JS_DefinePropertyValueInt64 (param $ctx i32) (param $v $index $item i64) (result i32)
  (if (call $append $ctx $v $index $item) (then (return 1)))
  (call $original $ctx $v $index $item))

(func $JS_DefinePropertyValueInt64Const (param $ctx i32) (param $v $index $item i64) (result i32)
  (if (call $append $ctx $v $index $item) (then (drop (call $dup $item)) (return 1)))
  (call $original $ctx $v $index $item))

(func $js_get_fast_array_element (param $ctx $object $index $result i32) (result i32)
  (if (i32.eq (i32.load16_u offset=objectClass $object) classArray) (then
    (if (i32.ge_u $index (i32.load offset=arrayCount $object)) (then (return 0)))
    (i64.store $result (call $dup (i64.load (i32.add (i32.load offset=arrayValues $object) (i32.shl $index 3)))))
    (return 1)))
  (call $original $ctx $object $index $result))

(func $JS_ArraySpeciesCreate (param $ctx i32) (param $v $length i64) (result i64) (local $property i32) (local $result i64)
  (block $slow
    (br_if $slow (i32.or (call $tag $length) (i32.eqz (call $isPlainArray $ctx $v))))
    (local.set $result (i64.load offset=contextArrayConstructor $ctx))
    (br_if $slow (i32.eqz (local.tee $property (call $find_own_property foundProperty
      (i32.load offset=shapeProto (i32.load offset=contextArrayShape $ctx)) atomConstructor))))
    (br_if $slow (i32.or (i32.shr_u (i32.load $property) propertyKindShift) (i64.ne (i64.load (i32.load foundProperty)) $result)))
    (br_if $slow (i32.eqz (local.tee $property (call $find_own_property foundProperty (i32.wrap_i64 $result) atomSpecies))))
    (br_if $slow (i32.eqz (i32.shr_u (i32.load $property) propertyKindShift)))
    (br_if $slow (i64.ne (i64.load (i32.load foundProperty)) (i64.load speciesGetter)))
    (br_if $slow (i32.lt_s (i32.wrap_i64 $length) 0))
    (if (i32.eq (call $tag (local.tee $result (call $JS_NewArray $ctx))) tagObject) (then
      (i64.store (i32.load offset=objectProps (i32.wrap_i64 $result)) $length)))
    (return $result))
  (call $original $ctx $v $length))

(func $js_array_iterator_next (param $ctx i32) (param $this i64) (param $argc $argv $done $magic i32) (result i64)
  (local $iterator $array $index i32) (local $target i64)
  (block $slow
    (br_if $slow (i32.ne (call $tag $this) tagObject))
    (br_if $slow (i32.ne (i32.load16_u offset=objectClass (i32.wrap_i64 $this)) classArrayIterator))
    (br_if $slow (i32.ne (i32.load offset=iteratorKind (local.tee $iterator (i32.load offset=objectOpaque (i32.wrap_i64 $this)))) kindValues))
    (br_if $slow (i32.ne (call $tag (local.tee $target (i64.load offset=iteratorTarget $iterator))) tagObject))
    (br_if $slow (i32.ne (i32.load16_u offset=objectClass (local.tee $array (i32.wrap_i64 $target))) classArray))
    (br_if $slow (i32.ge_u (local.tee $index (i32.load offset=iteratorIndex $iterator)) (i32.load offset=arrayCount $array)))
    (i32.store offset=iteratorIndex $iterator (i32.add $index 1))
    (i32.store $done 0)
    (return (call $dup (i64.load (i32.add (i32.load offset=arrayValues $array) (i32.shl $index 3))))))
  (call $original $ctx $this $argc $argv $done $magic))

;;; Calls of Go

;; The module's own way to the host allocates a box for each argument.
(func $host_callback (param $ctx i32) (param $this i64) (param $argc $argv $magic $data i32) (result i64)
  (call $host_fast_path callHost $this $argc $argv))

(func $JS_ToStringInternal (param $ctx i32) (param $v i64) (param $flags i32) (result i64) (local $result i64)
  (if (i32.eq (call $tag $v) tagString) (then (return (call $dup $v))))
  (if (i32.ge_u (i32.sub (call $tag $v) tagBigInt) tagCount) (then
    (local.set $result (call $host_fast_path numberToString $v 0 0))
    (if (i64.ne $result (i64.const declined)) (then (return $result)))))
  (call $original $ctx $v $flags))

;;; Numbers

;; This boxes a number other than -0 that fits 64 bits, as an integer if it is a small one.
(func $number (param $f f64) (result i64) (local $whole i64)
  (local.set $whole (i64.extend_i32_s (i32.wrap_i64 (i64.trunc_f64_s $f))))
  (select
    (i64.extend_i32_u (i32.wrap_i64 $whole))
    (i64.sub (i64.reinterpret_f64 $f) (i64.const floatBias))
    (f64.eq (f64.convert_i64_s $whole) $f)))

;; This reads a whole string such as -12.5, of up to 15 characters, and declines any other value.
;; Both operands of the division are exact, so it rounds once.
(func $decimal (param $v i64) (result i64) (local $at $end $digit $negative $point i32) (local $digits $scale i64)
  (block $slow
    (br_if $slow (i32.ne (call $tag $v) tagString))
    ;; The length of a wide string has its top bit set.
    (br_if $slow (i32.gt_u (i32.sub (local.tee $end (i32.load offset=stringLength (i32.wrap_i64 $v))) 1) 14))
    (local.set $end (i32.add (local.tee $at (call $strv (i32.wrap_i64 $v))) $end))
    (br_if $slow (i32.gt_u (i32.sub (i32.load8_u (i32.sub $end 1)) 0x30) 9))
    (local.set $at (i32.add $at (local.tee $negative (i32.eq (i32.load8_u $at) 0x2d))))
    (local.set $scale (i64.const 1))
    (loop $next
      (if (i32.le_u (local.tee $digit (i32.sub (i32.load8_u $at) 0x30)) 9)
        (then
          (local.set $digits (i64.add (i64.mul $digits (i64.const 10)) (i64.extend_i32_u $digit)))
          (local.set $scale (select (i64.mul $scale (i64.const 10)) $scale $point)))
        (else
          (br_if $slow (i32.or $point (i32.ne $digit 0x2e+-0x30)))
          (local.set $point 1)))
      (br_if $next (i32.ne (local.tee $at (i32.add $at 1)) $end)))
    (br_if $slow (i32.and $negative (i64.eqz $digits)))
    (local.set $digits (select (i64.sub (i64.const 0) $digits) $digits $negative))
    (return (call $number (f64.div (f64.convert_i64_s $digits) (f64.convert_i64_s $scale)))))
  (i64.const declined))

(func $JS_ToNumberHintFree (param $ctx i32) (param $v i64) (param $hint i32) (result i64) (local $result i64)
  (if (i32.eq (call $tag $v) tagString) (then
    (if (i64.ne (local.tee $result (call $decimal $v)) (i64.const declined)) (then
      (call $JS_FreeValue $ctx $v)
      (return $result)))))
  (call $original $ctx $v $hint))

(func $js_parseFloat (param $ctx i32) (param $this i64) (param $argc $argv i32) (result i64) (local $result i64)
  (if (i64.ne (local.tee $result (call $decimal (i64.load $argv))) (i64.const declined)) (then (return $result)))
  (call $original $ctx $this $argc $argv))
