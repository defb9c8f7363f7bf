package prompt

// ListenerQuestion returns the question that ends a Listener prompt of version 2. It
// holds no marker, and is the same whatever the Spec.
func ListenerQuestion() string { return listen }
