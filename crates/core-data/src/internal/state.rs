//! Saving a model through a private state that is checked on loading.

/// Implements `Serialize` and `Deserialize` for a type that keeps what is saved in its field
/// `state`. Loading goes through its `fn from_state(State) -> Result<Self, impl Display>`, which
/// checks the invariants and rebuilds whatever is derived.
#[doc(hidden)]
#[macro_export]
macro_rules! serde_through_state {
    ($model:ty) => {
        impl $crate::internal::serde::Serialize for $model {
            fn serialize<S: $crate::internal::serde::Serializer>(
                &self,
                serializer: S,
            ) -> ::std::result::Result<S::Ok, S::Error> {
                $crate::internal::serde::Serialize::serialize(&self.state, serializer)
            }
        }

        impl<'de> $crate::internal::serde::Deserialize<'de> for $model {
            fn deserialize<D: $crate::internal::serde::Deserializer<'de>>(
                deserializer: D,
            ) -> ::std::result::Result<Self, D::Error> {
                let state = $crate::internal::serde::Deserialize::deserialize(deserializer)?;
                Self::from_state(state).map_err($crate::internal::serde::de::Error::custom)
            }
        }
    };
}
