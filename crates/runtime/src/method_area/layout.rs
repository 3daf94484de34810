//! Where fields go.
//!
//! ```text
//! instance  | header | superclass's fields | 8-byte | 4-byte and references | 2-byte | 1-byte |
//! mirror    | header | java.lang.Class's fields | static references | other statics |
//! ```
//!
//! Every field is aligned to its size, and smaller ones fill the gaps that alignment leaves.

use classfile::{Access, BasicType, ClassFile};
use heap::{ShapeKind, Strength};

use crate::{Class, Field};

/// Fields that the VM adds to the JDK's classes, unless that JDK declares them itself.
const INJECTED: &[(&str, &str, &str)] = &[
    // The collector expects these two first, and they are given their offsets by name.
    ("java/lang/Class", "vmSize", "I"),
    ("java/lang/Class", "vmReferences", "I"),
    ("java/lang/Class", "vmClass", "I"),
    ("java/lang/Class", "protectionDomain", OBJECT),
    ("java/lang/Class", "signers", OBJECT),
    ("java/lang/ClassLoader", "vmLoader", "J"),
    ("java/lang/Module", "vmModule", "J"),
    ("java/lang/invoke/MemberName", "vmindex", "J"),
    ("java/lang/invoke/ResolvedMethodName", "vmtarget", "J"),
    ("java/lang/invoke/ResolvedMethodName", "vmholder", OBJECT),
    ("jdk/internal/vm/Continuation", "vmFrames", OBJECT),
    ("jdk/internal/vm/Continuation", "vmReferences", OBJECT),
];
const OBJECT: &str = "Ljava/lang/Object;";

/// Bytes kept for `java.lang.Class`'s own fields. Statics need their offsets before it is loaded.
pub(crate) const MIRROR_FIELDS: u32 = 128;

pub(crate) struct Layout {
    pub fields: Vec<Field>,
    pub kind: ShapeKind,
    pub instance_size: u32,
    /// Offsets of the references that the collector follows in an instance.
    pub references: Box<[u32]>,
    /// Whether an instance can be the holder of an [`Arena`](crate::Arena).
    pub may_be_holder: bool,
    pub mirror_size: u32,
    pub static_references: u32,
}

impl Layout {
    /// The fields still lack their class.
    pub(crate) fn of(
        file: &'static ClassFile<'static>,
        superclass: Option<&'static Class>,
        is_boot: bool,
    ) -> Layout {
        let name = if is_boot { file.name() } else { "" };
        let field = |name, descriptor, access, index: usize| Field {
            name,
            descriptor,
            access,
            basic_type: BasicType::of(descriptor),
            index: index as u16,
            offset: 0,
            class: 0,
        };
        let mut fields: Vec<Field> = file
            .fields()
            .enumerate()
            .map(|(index, member)| {
                field(
                    file.pool.utf8(member.name),
                    file.pool.utf8(member.descriptor),
                    member.access,
                    index,
                )
            })
            .collect();
        for &(_, name, descriptor) in INJECTED.iter().filter(|(class, ..)| *class == name) {
            if fields.iter().all(|field| field.name != name) {
                fields.push(field(
                    name,
                    descriptor,
                    Access::PRIVATE | Access::SYNTHETIC,
                    fields.len(),
                ));
            }
        }

        let kind = match name {
            "java/lang/Class" => ShapeKind::Mirror,
            "java/lang/ref/SoftReference" => ShapeKind::Reference(Strength::Soft),
            "java/lang/ref/WeakReference" => ShapeKind::Reference(Strength::Weak),
            "java/lang/ref/FinalReference" => ShapeKind::Reference(Strength::Final),
            "java/lang/ref/PhantomReference" => ShapeKind::Reference(Strength::Phantom),
            _ => superclass.map_or(ShapeKind::Instance, |superclass| superclass.shape.kind),
        };
        let mut start = superclass.map_or(heap::HEADER_SIZE as u32, end_of_fields);
        if kind == ShapeKind::Mirror {
            for (name, offset) in [
                ("vmSize", heap::MIRROR_SIZE_OFFSET),
                ("vmReferences", heap::MIRROR_REFERENCES_OFFSET),
            ] {
                fields
                    .iter_mut()
                    .find(|field| field.name == name)
                    .expect("injected")
                    .offset = offset as u32;
                start += 4;
            }
        }
        let mut instance_size =
            pack(&mut fields, start, |field| !field.is_static()).next_multiple_of(8);
        if kind == ShapeKind::Mirror {
            assert!(
                instance_size <= MIRROR_FIELDS,
                "java.lang.Class has more fields than expected"
            );
            instance_size = MIRROR_FIELDS;
        }
        let is_reference = |field: &Field| field.basic_type == BasicType::Reference;
        let references_end = pack(&mut fields, MIRROR_FIELDS, is_reference);
        let mirror_size = pack(&mut fields, references_end, |_| true).next_multiple_of(8);

        let is_referent =
            |field: &Field| name == "java/lang/ref/Reference" && field.name == "referent";
        let own = fields
            .iter()
            .filter(|field| is_reference(field) && !field.is_static() && !is_referent(field));
        let inherited = superclass
            .iter()
            .flat_map(|superclass| superclass.shape.references.iter().copied());
        let references = inherited.chain(own.map(|field| field.offset)).collect();
        let static_references = (references_end - MIRROR_FIELDS) / 4;
        let may_be_holder = matches!(name, "java/lang/Class" | "java/lang/ClassLoader")
            || superclass.is_some_and(|superclass| superclass.shape.may_be_holder);
        Layout {
            fields,
            kind,
            may_be_holder,
            instance_size,
            references,
            mirror_size,
            static_references,
        }
    }
}

/// The first byte after the last instance field.
fn end_of_fields(class: &'static Class) -> u32 {
    let end = |class: &Class| {
        let instance_fields = class.fields.iter().filter(|field| !field.is_static());
        instance_fields
            .map(|field| field.offset + field.basic_type.size() as u32)
            .max()
    };
    class
        .ancestry()
        .find_map(end)
        .unwrap_or(heap::HEADER_SIZE as u32)
}

/// Gives offsets from `start` on to the chosen fields that have none yet, and returns their end.
fn pack(fields: &mut [Field], start: u32, chosen: impl Fn(&Field) -> bool) -> u32 {
    let mut end = start;
    let mut gap = 0..0;
    for size in [8, 4, 2, 1] {
        let is_next = |field: &&mut Field| {
            field.offset == 0 && field.basic_type.size() == size as usize && chosen(field)
        };
        for field in fields.iter_mut().filter(is_next) {
            // The gap ends at an aligned offset, and sizes only shrink, so it is filled from its end.
            if gap.len() >= size as usize {
                gap.end -= size;
                field.offset = gap.end;
            } else {
                field.offset = end.next_multiple_of(size);
                if field.offset > end {
                    gap = end..field.offset;
                }
                end = field.offset + size;
            }
        }
    }
    end
}

#[cfg(test)]
mod tests {
    use classfile::{Access, BasicType};

    use crate::Field;

    /// The offsets and the end of fields with these one-letter descriptors.
    fn packed(start: u32, descriptors: &'static str) -> (Vec<u32>, u32) {
        let field = |index| Field {
            name: "field",
            descriptor: &descriptors[index..=index],
            access: Access::empty(),
            basic_type: BasicType::of(&descriptors[index..=index]),
            index: index as u16,
            offset: 0,
            class: 0,
        };
        let mut fields: Vec<_> = (0..descriptors.len()).map(field).collect();
        let end = super::pack(&mut fields, start, |_| true);
        (fields.iter().map(|field| field.offset).collect(), end)
    }

    #[test]
    fn larger_fields_come_first() {
        assert_eq!(packed(8, "BSIJ"), (vec![22, 20, 16, 8], 23));
    }

    #[test]
    fn a_gap_is_filled_to_its_last_byte_and_no_further() {
        assert_eq!(packed(9, "JISBB"), (vec![16, 12, 10, 9, 24], 25));
    }
}
