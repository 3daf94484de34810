//! Misuse by safe code ends in an error. What does not even compile is tested in the documentation
//! of `Root`, `Thread::get` and `Arguments`.

#![forbid(unsafe_code)]

use classfile::Access;
use heap::Cause;
use minijvm_runtime::{Value, class, field};

use crate::toy::{self, OBJECT, define, error_of, new_loader, public_class};

#[test]
fn a_handle_follows_its_object_through_a_collection() {
    toy::run(|cx| {
        let text = cx.new_string("moving")?;
        let before = cx.get(text).address();
        cx.collect(Cause::Explicit);
        assert_ne!(cx.get(text).address(), before);
        assert_eq!(cx.get(text).to_name(), "moving");
        Ok(())
    })
}

#[test]
#[should_panic(expected = "after its scope had ended")]
fn a_handle_that_escapes_its_scope_does_not_name_the_next_object() {
    toy::run(|cx| {
        let escaped = cx.scope(|cx| cx.new_string("first"))?;
        let next = cx.new_string("second")?;
        assert_eq!(next.index(), escaped.index());
        Ok(cx.get(escaped).to_name())
    });
}

#[test]
#[should_panic(expected = "after its scope had ended")]
fn a_handle_means_nothing_to_another_thread() {
    let foreign = toy::run(|cx| cx.new_string("theirs"));
    toy::run(|cx| {
        assert_eq!(cx.new_string("ours")?.index(), foreign.index());
        Ok(cx.get(foreign).to_name())
    });
}

#[test]
fn a_call_must_match_its_descriptor() {
    toy::run(|cx| {
        let (loader, mut class) = (new_loader(cx)?, public_class("Target", OBJECT));
        class.declare_method(Access::NATIVE, "take", "(JLjava/lang/String;[I)V");
        let class = define(cx, loader, class)?;
        let this = Value::from(cx.new_instance(class)?);
        let (long, int) = (Value::Long(1), Value::Int(12345));
        let text = Value::from(cx.new_string("text")?);
        let ints = Value::from(cx.new_array_of(&[1i32])?);
        let longs = Value::from(cx.new_array_of(&[1i64])?);
        let mut outcome = |arguments: &[Value]| {
            let outcome = cx.invoke(&class.methods()[0], arguments);
            error_of(cx, outcome)
        };
        assert_eq!(outcome(&[this, long, text, ints]), "nothing");
        assert_eq!(outcome(&[this, long, Value::NULL, Value::NULL]), "nothing");
        assert_eq!(
            outcome(&[Value::NULL, long, text, ints]),
            "NullPointerException"
        );
        let wrong: [&[Value]; 9] = [
            &[],
            &[int, long, text, ints],
            &[text, long, text, ints],
            &[this, int, text, ints],
            &[this, long, int, ints],
            &[this, long, this, ints],
            &[this, long, text, longs],
            &[this, long, text],
            &[this, long, text, ints, int],
        ];
        for arguments in wrong {
            assert!(
                outcome(arguments).starts_with("IllegalArgumentException"),
                "{arguments:?}"
            );
        }
        Ok(())
    })
}

#[test]
#[should_panic(expected = "has no field java/lang/String.value")]
fn a_known_field_is_not_read_from_an_object_of_another_class() {
    toy::run(|cx| {
        let value = field!("java/lang/String", "value");
        let (text, array) = (cx.new_string("text")?, cx.new_array_of(&[7i32])?);
        assert!(cx.read(text, value).is_some());
        Ok(cx.read(array, value))
    });
}

#[test]
#[should_panic(expected = "of the expected type")]
fn a_reference_field_does_not_take_an_integer() {
    toy::run(|cx| {
        let text = cx.new_string("text")?;
        cx.get(text)
            .set(field!("java/lang/String", "value", i32), 12345);
        Ok(())
    })
}

#[test]
fn copying_stops_at_the_first_element_that_does_not_fit() {
    toy::run(|cx| {
        let (object, string) = (class!(OBJECT).get(cx)?, class!("java/lang/String").get(cx)?);
        let (text, other) = (Some(cx.new_string("text")?), Some(cx.new_instance(object)?));
        let source = cx.new_reference_array_of(object, &[None, text, other, text])?;
        let target = cx.new_array(string, 4)?;
        let (source, target) = (cx.get(source), cx.get(target));
        assert_eq!(target.copy_elements(0, source, 0, 4), None);
        assert_eq!(
            [0, 1, 2, 3].map(|index| target.element(index).is_some()),
            [false, true, false, false]
        );
        assert_eq!(target.copy_elements(2, source, 0, 2), Some(()));
        assert_eq!(target.element(3), source.element(1));
        Ok(())
    })
}
