//! Noticing a file that SOPS has encrypted, whose ciphertext an apply would store in place of the values.

use crate::diagnostic::{Choice, Code, Diagnostic, Level};
use crate::object::{Object, is_sops_ciphertext, texts_in};

pub(super) fn encrypted(object: &Object) -> Option<Diagnostic> {
    // What a cluster holds has been applied already, and an operator for SOPS takes the ciphertext itself.
    if object.is_stored() || object.id.kind.starts_with("Sops") {
        return None;
    }
    let mut fields = texts_in(&object.body, &is_sops_ciphertext).into_iter();
    let field = fields.find(|field| !field.as_str().starts_with("sops."))?;
    let message = "it is encrypted with SOPS, and an apply would store the ciphertext, so the object cannot be \
                   exported; convert what `sops --decrypt` prints";
    Some(Diagnostic::new(Code::Encrypted, Level::Inexact, Some(field), message).offering([Choice::Skip]))
}
