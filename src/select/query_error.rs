//! The mistakes that a query can have.

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error(
        "`{0}` is no pattern for --exclude or --restart; write KIND, KIND/NAME or NAMESPACE/KIND/NAME, with * for any text"
    )]
    Pattern(String),
    #[error("`{0}` is no label selector; write it as for kubectl, such as app=cart,tier!=cache")]
    Selector(String),
}
