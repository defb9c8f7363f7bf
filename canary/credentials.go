package canary

// Credentials say how a tenant that has no static key proves who it is. Their JSON
// form holds no secret.
type Credentials struct {
	Type string `json:"type"`
	// Settings and Secrets hold the type's fields, by their names in the config.
	Settings map[string]string `json:"settings,omitempty"`
	Secrets  map[string]Secret `json:"secrets,omitempty"`
	// Command is a program and its arguments.
	Command []Secret `json:"command,omitempty"`
	// Dir is where relative paths start, and where Command runs.
	Dir string `json:"-"`
}
