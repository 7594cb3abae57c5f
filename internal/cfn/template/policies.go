package template

// GroupPolicies evaluates a resource's CreationPolicy and UpdatePolicy, as Properties does its properties.
func (s *Scope) GroupPolicies(r *Resource) (creation, update map[string]any, err error) {
	if creation, err = s.section(r, "CreationPolicy"); err == nil {
		update, err = s.section(r, "UpdatePolicy")
	}
	return creation, update, err
}
