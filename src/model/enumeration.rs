//! Closed sets of values, each with the lower-case name under which it is stored.

/// Implemented by the `enumeration!` macro.
pub trait Enumeration: Copy + Send + 'static {
    const ALL: &'static [Self];
    /// In the order of [`Self::ALL`].
    const NAMES: &'static [&'static str];

    /// The position in [`Self::ALL`].
    fn index(self) -> usize;

    fn name(self) -> &'static str {
        Self::NAMES[self.index()]
    }

    #[inline]
    fn from_index(index: i64) -> Option<Self> {
        Self::ALL.get(usize::try_from(index).ok()?).copied()
    }

    /// Letter case does not matter.
    fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|value| value.name().eq_ignore_ascii_case(name))
    }
}

macro_rules! enumeration {
    ($(#[$meta:meta])* pub enum $type:ident { $($(#[$variant_meta:meta])* $variant:ident = $name:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum $type { $($(#[$variant_meta])* $variant,)+ }

        impl $crate::model::Enumeration for $type {
            const ALL: &'static [Self] = &[$(Self::$variant,)+];
            const NAMES: &'static [&'static str] = &[$($name,)+];

            #[inline]
            fn index(self) -> usize {
                self as usize
            }
        }

        impl Default for $type {
            fn default() -> Self {
                <Self as $crate::model::Enumeration>::ALL[0]
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad($crate::model::Enumeration::name(*self))
            }
        }
    };
}
pub(crate) use enumeration;
