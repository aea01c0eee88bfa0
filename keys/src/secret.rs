//! What all secret keys share: 32 bytes that are wiped, never printed, and derived from by label.

use std::fmt;

use hkdf::Hkdf;
use hush_proto::hash::Label;
use serde::Serialize;
use sha2::Sha256;
use zeroize::Zeroizing;

// Boxed so that moving a key copies a pointer, not the secret.
pub(crate) struct KeyBytes(Box<Zeroizing<[u8; 32]>>);

impl KeyBytes {
    fn filled(fill: impl FnOnce(&mut [u8])) -> Self {
        let mut bytes = Box::new(Zeroizing::new([0; 32]));
        fill(bytes.as_mut_slice());
        Self(bytes)
    }

    pub fn generate() -> Self {
        Self::filled(crate::cipher::fill_random)
    }

    pub fn from_slice(bytes: &[u8]) -> Option<Self> {
        (bytes.len() == 32).then(|| Self::filled(|key| key.copy_from_slice(bytes)))
    }

    /// HKDF-SHA256 with no salt.
    pub fn derive_from(material: &[u8], label: Label, context: &impl Serialize) -> Self {
        let hkdf = Hkdf::<Sha256>::new(None, material);
        Self::filled(|key| hkdf.expand(&label.info(context), key).expect("32 bytes is within HKDF's limit"))
    }

    pub fn derive(&self, label: Label, context: &impl Serialize) -> Self {
        Self::derive_from(self.get(), label, context)
    }

    pub fn get(&self) -> &[u8; 32] {
        &self.0
    }
}

/// Defines a key type of its own.
macro_rules! secret_key {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        pub struct $name($crate::secret::KeyBytes);

        impl $name {
            pub fn generate() -> Self {
                Self($crate::secret::KeyBytes::generate())
            }

            /// The key's bytes, for a place that is itself encrypted or secret.
            pub fn expose(&self) -> &[u8; 32] {
                self.0.get()
            }

            /// Takes back what [`Self::expose`] gave.
            pub fn restore(bytes: &[u8]) -> Option<Self> {
                $crate::secret::KeyBytes::from_slice(bytes).map(Self)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(concat!(stringify!($name), "(<redacted>)"))
            }
        }
    };
}
pub(crate) use secret_key;

/// A user's secret: any bytes, wiped when dropped.
pub struct Secret(Zeroizing<Vec<u8>>);

impl Secret {
    pub fn expose(&self) -> &[u8] {
        &self.0
    }
}

impl From<Zeroizing<Vec<u8>>> for Secret {
    fn from(bytes: Zeroizing<Vec<u8>>) -> Self {
        Self(bytes)
    }
}

impl From<Vec<u8>> for Secret {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Zeroizing::new(bytes))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(<redacted>)")
    }
}
