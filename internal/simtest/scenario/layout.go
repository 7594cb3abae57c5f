package scenario

// layout is a way to declare a protected group under managed scaling, with its provider and its place in the cluster.
// The group is the resource Hosts, and has the same name as the provider.
type layout string

const (
	// ownProvider is one resource.
	ownProvider layout = "own-provider"
	// separateResources is our group, our provider Provider and our association Attachment.
	separateResources layout = "separate-resources"
	// overNativeGroup is separateResources with a group of AWS's type.
	overNativeGroup layout = "native-group"
)

// ourGroups are the layouts whose group is of our type.
var ourGroups = []layout{ownProvider, separateResources}

func (l layout) capacity(name string, size int) Template {
	t := capacity("Hosts", size)
	switch l {
	case separateResources:
		t = group("Hosts", size)
	case overNativeGroup:
		t = protectedNativeGroup("Hosts", size)
	}
	if l != ownProvider {
		t = t.With(provider("Provider", name, "Hosts"), association("Attachment", "!Ref Provider"))
	}
	return t.Set("Hosts", "AutoScalingGroupName: %s", name)
}

// attachment is the resource that puts the provider in the cluster.
func (l layout) attachment() string {
	if l == ownProvider {
		return "Hosts"
	}
	return "Attachment"
}

// entry sets DefaultStrategy or Evacuation, given as YAML, wherever the layout has them.
func (l layout) entry(t Template, properties string) Template {
	if l == ownProvider {
		return t.Set("Hosts", "CapacityProvider: {%s}", properties)
	}
	return t.Set("Attachment", "%s", properties)
}

// settings sets ManagedScaling and its like, given as YAML, wherever the layout has them.
func (l layout) settings(t Template, properties string) Template {
	if l == ownProvider {
		return t.Set("Hosts", "CapacityProvider: {%s}", properties)
	}
	return t.Set("Provider", "AutoScalingGroupProvider: {%s}", properties)
}

// inLayouts makes one scenario of s for each layout, or for all three when none is given.
func inLayouts(s Scenario, body func(T, *World, layout), layouts ...layout) []Scenario {
	if len(layouts) == 0 {
		layouts = []layout{ownProvider, separateResources, overNativeGroup}
	}
	var variants []Scenario
	for _, l := range layouts {
		variant := s
		variant.Name += "-with-" + string(l)
		variant.Body = func(t T, w *World) { body(t, w, l) }
		variants = append(variants, variant)
	}
	return variants
}

// nativeCapacity is the same capacity in AWS's types alone, as the cluster's default, with the service Web on it.
func nativeCapacity(name string, size, tasks int) Template {
	return join(cluster(), protectedNativeGroup("Hosts", size), nativeProvider("Provider", name, "Hosts").managed("Provider"),
		nativeAssociation("Provider"), serviceOn("Web", tasks, "!Ref Provider")).
		Set("Hosts", "AutoScalingGroupName: %s", name).Attribute("Web", "DependsOn: Associations")
}
