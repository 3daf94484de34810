//! Squares a `BigInteger` of middling size in one step, where the JDK would split it up (Toom-Cook).
//!
//! On JDK 25 the first use of `BigDecimal` makes a table of such squares. Splitting takes several times
//! as long, and starts up `ForkJoinPool` on the way.

use runtime::{Handle, Thread, Throws, Value, class, field, method};

use crate::intrinsics::big_integer;
use crate::table::natives;

pub(crate) const BIG_INTEGER: &str = "java/math/BigInteger";
pub(crate) const REPLACED: &str = "squareToomCook3";

/// A longer magnitude is still split, since the one step takes quadratic time and does not poll.
const MOST_WORDS: usize = 2500;

natives! {
    "java/math/BigInteger" {
        "squareToomCook3": "()Ljava/math/BigInteger;" => |cx: &mut Thread, this: Handle| {
            square(cx, this, &[this.into()])
        },
        "squareToomCook3" => |cx: &mut Thread, this: Handle, is_parallel: bool, depth: i32| {
            square(cx, this, &[this.into(), is_parallel.into(), depth.into()])
        },
    }
}

fn square(cx: &mut Thread, this: Handle, arguments: &[Value]) -> Throws<Value> {
    let magnitude = cx.get(this).reference(field!(BIG_INTEGER, "mag"));
    let magnitude = magnitude.and_then(|array| array.cells::<u32>());
    let Some(magnitude) = magnitude.filter(|words| words.len() <= MOST_WORDS) else {
        let methods = class!(BIG_INTEGER).get(cx)?.methods();
        let replaced = methods.iter().find(|method| method.name == REPLACED);
        return cx.invoke(replaced.expect("the running method").original(), arguments);
    };
    let words = big_integer::square(magnitude);
    let zeros = words.iter().take_while(|word| **word == 0).count();
    let magnitude = cx.new_array_of(&words[zeros..])?;
    let constructor = method!(BIG_INTEGER, "<init>", "([II)V");
    Ok(constructor
        .construct(cx, &[magnitude.into(), 1.into()])?
        .into())
}
