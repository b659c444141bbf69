//! code_object
