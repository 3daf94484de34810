//! Catches what the program writes to its standard output and error, where the JDK hands it to C.

use interpreter::{SlotView, Step};
use runtime::{Method, Thread};

use crate::datum::Datum;

pub fn is_writer(method: &Method) -> bool {
    method.name == "write" && method.class().name == "java/io/FileOutputStream"
}

/// At the first step of such a method: whether it writes to standard error, and what, if it writes
/// to either stream.
pub fn written(cx: &Thread, step: Step) -> Option<(bool, Vec<u8>)> {
    let locals: Vec<_> = step.locals(cx).collect();
    let SlotView::Reference(Some(stream)) = locals[0] else {
        return None;
    };
    let descriptor = Datum::named(cx, stream, "fd")?.object()?;
    let is_error = match Datum::named(cx, descriptor, "fd")?.int()? {
        1 => false,
        2 => true,
        _ => return None,
    };
    let bytes = match locals[1..] {
        [SlotView::Int(byte), ..] => vec![byte as u8],
        [
            SlotView::Reference(Some(array)),
            SlotView::Int(start),
            SlotView::Int(count),
            ..,
        ] => {
            let (start, count) = (usize::try_from(start).ok()?, usize::try_from(count).ok()?);
            array.elements::<u8>().get(start..start + count)?.to_vec()
        }
        [SlotView::Reference(Some(array)), ..] => array.elements::<u8>().to_vec(),
        _ => return None,
    };
    Some((is_error, bytes))
}
