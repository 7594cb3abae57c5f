package verdict

// createdBy is the tag of what this project's types have made, as the manual gives it.
const createdBy = "ecs-capacity:created-by"

// Inherit takes in the stacks that were there before the judge. What they hold counts as made by them, but for what one
// of this project's types has adopted, which lacks the tag of a create.
func (j *Judge) Inherit() {
	for _, s := range j.templates.runner.Stacks() {
		j.templates.read(s.Name)
	}
	for _, d := range j.templates.declared {
		provider := d.name
		if d.kind == aGroup {
			g, _ := j.world.Group(d.name)
			if _, marked := g.Tags[createdBy]; marked || !d.ours {
				j.leaks.made = append(j.leaks.made, creation{d.thing, d.name})
			}
			if provider = g.Provider.Name; d.at("CapacityProvider") == nil {
				continue
			}
		}
		if p, exists := j.world.Provider(provider); exists && (!d.ours || j.world.ProviderTagged(provider, createdBy)) {
			j.leaks.made = append(j.leaks.made, creation{thing{aProvider, p.Name}, p.Group})
		}
	}
}
