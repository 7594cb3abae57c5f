package template

// NoEcho returns the names of the parameters that are secret.
func (t *Template) NoEcho() []string {
	var names []string
	for _, p := range t.parameters {
		if p.body.get("NoEcho").says("true") {
			names = append(names, p.name)
		}
	}
	return names
}
