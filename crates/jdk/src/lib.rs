//! Boots the installed JDK's class library on minijvm and supplies its natives.
