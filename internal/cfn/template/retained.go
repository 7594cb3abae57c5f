package template

import (
	"cfn-ecs-capacity/internal/cfn"
)

// retainedKey refuses the key without the policy. An adoption that sees only the key takes it for the policy, and the
// cleanup would then delete what was adopted.
func (v validator) retainedKey(r *Resource) Problems {
	if policy := r.body.get("DeletionPolicy"); policy.is(scalar) && cfn.Retains(policy.text) {
		return nil
	}
	for _, s := range v.given {
		metadata, _ := s.eval(r.body.get("Metadata"))
		if f, _ := metadata.field(cfn.RetainedKey); f.value.is(unknown) || f.value.says("true") {
			return Problems{{v.File, f.line, "Resources." + r.ID + ".Metadata." + f.name,
				"tells an adoption that the resource is retained, but removing it could delete it and end its tasks: " +
					"add DeletionPolicy: Retain, without a function, or remove the key"}}
		}
	}
	return nil
}
