//! Loading, linking, initialisation, resolution and selection.

use classfile::Access;
use heap::Cause;
use minijvm_runtime::{ClassState, Global, Location, RuntimeConstantPool, class};

use crate::toy::{
    self, INITIALIZED, OBJECT, define, error_of, interface, new_loader, public_class, with_method,
};

#[test]
fn small_fields_fill_the_gaps_that_alignment_leaves() {
    toy::run(|cx| {
        let loader = new_loader(cx)?;
        let (mut base, mut derived) = (
            public_class("Base", OBJECT),
            public_class("Derived", "Base"),
        );
        base.field(Access::PUBLIC, "flag", "Z");
        for (name, descriptor) in [("small", "B"), ("wide", "J"), ("next", "LBase;")] {
            derived.field(Access::PUBLIC, name, descriptor);
        }
        define(cx, loader, base)?;
        let derived = define(cx, loader, derived)?;
        let offsets: Vec<_> = derived.fields().iter().map(|field| field.offset).collect();
        assert_eq!((offsets, derived.shape.size), (vec![11, 16, 12], 24));
        assert_eq!(*derived.shape.references, [12]);
        Ok(())
    })
}

#[test]
fn subtype_tests_hold_at_any_depth_and_for_arrays() {
    toy::run(|cx| {
        let loader = new_loader(cx)?;
        let mut chain = vec![class!(OBJECT).get(cx)?];
        for depth in 1..24 {
            let class = public_class(&format!("C{depth}"), chain[depth - 1].name);
            chain.push(define(cx, loader, class)?);
        }
        for (depth, class) in chain.iter().enumerate() {
            for (other_depth, other) in chain.iter().enumerate() {
                let (array, other_array) = (class.array_class(cx)?, other.array_class(cx)?);
                assert_eq!(class.is_subtype_of(other), depth >= other_depth);
                assert_eq!(array.is_subtype_of(other_array), depth >= other_depth);
                assert_eq!(array.is_subtype_of(other), other_depth == 0);
            }
        }
        Ok(())
    })
}

#[test]
fn a_package_private_method_is_overridden_only_from_its_package_or_through_another() {
    toy::run(|cx| {
        let loader = new_loader(cx)?;
        let mut add = |name, superclass, access| {
            define(
                cx,
                loader,
                with_method(public_class(name, superclass), access, "run"),
            )
        };
        let base = add("p/Base", OBJECT, Access::empty())?;
        let outsider = add("q/Outsider", "p/Base", Access::PUBLIC)?;
        add("p/Opener", "p/Base", Access::PUBLIC)?;
        let heir = add("q/Heir", "p/Opener", Access::PUBLIC)?;
        let run = &base.methods()[0];
        assert_eq!(outsider.select_method(cx, base, run)?.class(), base);
        assert_eq!(heir.select_method(cx, base, run)?.class(), heir);
        Ok(())
    })
}

#[test]
fn the_most_specific_default_method_wins_and_unrelated_ones_conflict() {
    toy::run(|cx| {
        let loader = new_loader(cx)?;
        let [general, mut specific, unrelated] = ["General", "Specific", "Unrelated"]
            .map(|name| with_method(interface(name), Access::PUBLIC, "run"));
        specific.interface("General");
        let general = define(cx, loader, general)?;
        let specific = define(cx, loader, specific)?;
        define(cx, loader, unrelated)?;
        let mut select_in = |name, other| {
            let mut class = public_class(name, OBJECT);
            class.interface("General").interface(other);
            define(cx, loader, class)?.select_method(cx, general, &general.methods()[0])
        };
        assert_eq!(select_in("Clear", "Specific")?.class(), specific);
        let torn = select_in("Torn", "Unrelated");
        assert_eq!(
            error_of(cx, torn),
            "IncompatibleClassChangeError: Conflicting default methods: General.run Unrelated.run"
        );
        Ok(())
    })
}

#[test]
fn a_failed_resolution_stays_failed() {
    toy::run(|cx| {
        let (loader, mut user) = (new_loader(cx)?, public_class("User", OBJECT));
        let index = user.pool.class("Late");
        let pool = define(cx, loader, user)?.pool();
        let first = pool.resolve_class(cx, index);
        assert_eq!(error_of(cx, first), "NoClassDefFoundError: Late");
        define(cx, loader, public_class("Late", OBJECT))?;
        let second = pool.resolve_class(cx, index);
        assert_eq!(error_of(cx, second), "NoClassDefFoundError: Late");
        assert_eq!(pool.resolved_class(index), None);
        Ok(())
    })
}

#[test]
fn tied_loaders_may_not_load_different_classes_for_a_name() {
    toy::run(|cx| {
        let (first, second) = (new_loader(cx)?, new_loader(cx)?);
        let caller = define(cx, first, public_class("Caller", OBJECT))?;
        let callee = define(cx, second, public_class("Callee", OBJECT))?;
        assert_eq!(caller.tie_loaders(callee, "([LItem;)V"), Ok(()));
        define(cx, first, public_class("Item", OBJECT))?;
        let rival = define(cx, second, public_class("Item", OBJECT));
        assert!(error_of(cx, rival).starts_with("LinkageError: loader constraint violation"));

        define(cx, first, public_class("Other", OBJECT))?;
        define(cx, second, public_class("Other", OBJECT))?;
        assert_eq!(caller.tie_loaders(callee, "()LOther;"), Err("Other"));
        Ok(())
    })
}

#[test]
fn supertypes_are_initialised_first_but_interfaces_only_with_default_methods() {
    toy::run(|cx| {
        let loader = new_loader(cx)?;
        let mut derived = public_class("Derived", "Base");
        derived.interface("Plain").interface("Rich");
        let rich = with_method(interface("Rich"), Access::PUBLIC, "run");
        for class in [
            public_class("Base", OBJECT),
            interface("Plain"),
            rich,
            derived,
        ] {
            define(cx, loader, with_method(class, Access::STATIC, "<clinit>"))?;
        }
        let derived = loader.load_class(cx, "Derived")?;
        derived.initialize(cx)?;
        derived.initialize(cx)?;
        assert_eq!(INITIALIZED.take(), ["Base", "Rich", "Derived"]);
        Ok(())
    })
}

#[test]
fn a_class_whose_initialiser_fails_is_not_tried_again() {
    toy::run(|cx| {
        let loader = new_loader(cx)?;
        let class = with_method(public_class("Failing", OBJECT), Access::STATIC, "<clinit>");
        let class = define(cx, loader, class)?;
        for expected in [
            "ExceptionInInitializerError",
            "NoClassDefFoundError: Could not initialize class Failing",
        ] {
            let outcome = class.initialize(cx);
            assert_eq!(error_of(cx, outcome), expected);
        }
        assert_eq!(
            (class.state(), INITIALIZED.take()),
            (ClassState::Erroneous, vec!["Failing"])
        );
        Ok(())
    })
}

#[test]
fn a_location_keeps_its_body_and_pool_when_the_method_gets_new_ones() {
    let version = |text| {
        let mut class = public_class("Greeter", OBJECT);
        let index = class.pool.string(text);
        class.method(Access::STATIC, "greet", "()Ljava/lang/String;", |code| {
            _ = code.string(text).return_value("Ljava/lang/String;")
        });
        (class, index)
    };
    toy::run(|cx| {
        let (loader, (old, index), (new, _)) = (new_loader(cx)?, version("old"), version("new"));
        let class = define(cx, loader, old)?;
        let method = &class.methods()[0];
        let before = Location::new(method, 0);

        let pool = RuntimeConstantPool::of_new_version(cx, class, new.finish().unwrap().into())?;
        class.verify(cx, pool.file())?;
        // SAFETY: the method is the same but for a constant, and has been verified.
        unsafe { method.replace_body(pool, pool.file().methods().next().unwrap()) };
        cx.collect(Cause::Explicit);

        for (location, version, text) in [(before, 0, "old"), (Location::new(method, 0), 1, "new")]
        {
            let constant = location.pool().resolve_constant(cx, index)?;
            assert_eq!(cx.object_in(constant).unwrap().to_name(), text);
            assert_eq!(location.body.unwrap().version, version);
        }
        Ok(())
    })
}

#[test]
fn a_chain_of_loaders_lives_and_dies_with_its_head() {
    toy::run(|cx| {
        let (mut head, mut mirrors) = (None::<Global>, Vec::new());
        for _ in 0..20 {
            cx.scope(|cx| {
                let (loader, mut link) = (new_loader(cx)?, public_class("Link", OBJECT));
                link.field(Access::STATIC, "next", "Ljava/lang/Object;");
                let class = define(cx, loader, link)?;
                let next = head.as_ref().and_then(|head| head.get(cx));
                let mirror = cx.get(class.mirror(cx));
                mirror.set_field(
                    cx,
                    &class.fields()[0],
                    next.map(|next| cx.handle(next)).into(),
                );
                mirrors.push(Global::weak(mirror));
                head = loader.handle(cx).map(|loader| Global::new(cx.get(loader)));
                Ok(())
            })?;
        }
        cx.collect(Cause::Explicit);
        assert!(mirrors.iter().all(|mirror| mirror.get(cx).is_some()));
        drop(head);
        cx.collect(Cause::Explicit);
        assert!(mirrors.iter().all(|mirror| mirror.get(cx).is_none()));
        Ok(())
    })
}
