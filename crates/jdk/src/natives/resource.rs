//! Holds the JDK's own loaders to the limit on a class file, before they inflate it into the heap.

use runtime::{Handle, Thread, Throws, Value, exception, method};

use crate::files::{self, MAX_CLASS_SIZE};
use crate::table::natives;

pub(crate) const RESOURCE: &str = "jdk/internal/loader/Resource";
pub(crate) const REPLACED: [&str; 1] = ["getBytes"];

natives! {
    "jdk/internal/loader/Resource" {
        "getBytes" => get_bytes,
    }
}

fn get_bytes(cx: &mut Thread, this: Handle) -> Throws<Value> {
    let this = [this.into()];
    let size = match method!(RESOURCE, "getContentLength", "()I")
        .call(cx, &this)?
        .int()
    {
        // The size is unknown. The other negative ones have overflowed.
        -1 => 0,
        size => size.cast_unsigned().into(),
    };
    if let Err(error) = files::check_size(size, MAX_CLASS_SIZE) {
        let name = method!(RESOURCE, "getName", "()Ljava/lang/String;").call(cx, &this)?;
        let name = name.reference().map(|name| cx.get(name).to_name());
        let message = format_args!("cannot read {}: {error}", name.unwrap_or_default());
        return Err(cx.throw(exception::CLASS_FORMAT, message));
    }
    let get_bytes = method!(RESOURCE, "getBytes", "()[B").get(cx)?;
    cx.invoke(get_bytes.original(), &this)
}
