//! The macro that lists a module's native methods or intrinsics, one row each.

/// Defines `fn find(&Method) -> Option<NativeFn>`. A row names a descriptor only to tell overloads
/// or JDK versions apart; the first row that fits wins.
///
/// ```text
/// natives! {
///     "java/lang/Object" {
///         "hashCode" => hash_code,
///         "wait" | "wait0" => wait,
///         "clone": "()Ljava/lang/Object;" => |cx: &mut Thread, this: Handle| cx.shallow_copy(this),
///     }
/// }
/// ```
macro_rules! natives {
    ($($rows:tt)*) => {
        $crate::table::table! { runtime::NativeFn, native, $($rows)* }
    };
}

/// The same for [`Leaf`](runtime::Leaf) functions, which read their argument slots themselves.
macro_rules! leaves {
    ($($rows:tt)*) => {
        $crate::table::table! { runtime::Leaf, leaf, $($rows)* }
    };
}

macro_rules! table {
    ($type:ty, $wrap:ident, $($($class:literal)|+ {
        $($($name:literal)|+ $(: $descriptor:literal)? => $body:expr,)*
    })*) => {
        pub(crate) fn find(method: &runtime::Method) -> Option<$type> {
            match method.class().name {
                $($($class)|+ => match method.name {
                    $($($name)|+ $(if method.descriptor == $descriptor)? => Some(runtime::$wrap!($body)),)*
                    _ => None,
                },)*
                _ => None,
            }
        }
    };
}

pub(crate) use {leaves, natives, table};
