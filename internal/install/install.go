package install

import (
	"context"
	"errors"
	"slices"

	"cfn-ecs-capacity/internal/install/archive"
)

// Request is what to install.
type Request struct {
	Contents *archive.Contents
	// Orgs are namespaces to have besides those that are installed. If there are none of either, the contents' own count.
	Orgs []archive.Org
	// Parameters are the template's. One that is left out keeps its value.
	Parameters map[string]string
	// Registrar registers the types. With none, the stack does.
	Registrar Registrar
}

// Registrar registers types from outside the stack.
type Registrar interface {
	// Makes is a line of the plan, about what else it makes.
	Makes() string
	// Register gives a type a new default version with this role, and keeps its logs for so many days.
	Register(ctx context.Context, t archive.Type, role, logRetentionDays string) error
}

// Install installs the contents, over whatever version is there and however that was installed. It keeps the ledger, and
// may be run again at any point.
func (a *Account) Install(ctx context.Context, r Request) error {
	p, err := a.plan(ctx, r)
	if err != nil {
		return err
	}
	a.announce(p)
	if err := a.Confirm(); err != nil {
		return err
	}
	earlier, err := a.makeRoom(ctx, p)
	if err != nil {
		return err
	}
	install := a.installByStack
	if r.Registrar != nil {
		install = a.installByRegistrar
	}
	installed, err := install(ctx, p, earlier)
	if err != nil {
		return err
	}
	a.Say("Installed %s. The ServiceToken of Custom:: resources is %s", r.Contents.Version, installed.Output("ServiceToken"))
	return nil
}

// makeRoom lets each type take one more version, and returns those that are registered.
func (a *Account) makeRoom(ctx context.Context, p plan) ([]registered, error) {
	for _, t := range archive.Types(p.orgs...) {
		if err := a.awaitRegistration(ctx, t.Name()); err != nil {
			return nil, err
		}
	}
	types, err := a.registry(ctx, p.installed)
	if err != nil {
		return nil, err
	}
	types = slices.DeleteFunc(types, func(t registered) bool { return !slices.Contains(p.orgs, t.Org) })
	for _, t := range types {
		if err := a.prune(ctx, t.Name(), maxVersions-1); err != nil {
			return nil, err
		}
	}
	return types, nil
}

func (a *Account) installByStack(ctx context.Context, p plan, earlier []registered) (*Stack, error) {
	overtaken, err := a.overtaken(ctx, p.installed.alive(), earlier)
	if err == nil && overtaken {
		a.Say("The types were changed outside the stack, so it lets go of their versions and registers new ones")
		_, err = a.deployContents(ctx, p)
	}
	if err != nil {
		return nil, err
	}
	installed, err := a.deployContents(ctx, p, p.orgs...)
	if errors.Is(err, errDeployment) {
		err = errors.Join(err, a.restoreDefaults(ctx, earlier))
	}
	return installed, err
}

// overtaken reports whether the stack holds a version that is no longer a default one. CloudFormation would not notice.
func (a *Account) overtaken(ctx context.Context, installed *Stack, types []registered) (bool, error) {
	if installed == nil {
		return false, nil
	}
	held, err := a.resources(ctx, installed, archive.VersionResource)
	return slices.ContainsFunc(held, func(version string) bool {
		return !slices.ContainsFunc(types, func(t registered) bool { return t.version == version })
	}), err
}

func (a *Account) installByRegistrar(ctx context.Context, p plan, _ []registered) (*Stack, error) {
	installed, err := a.deployContents(ctx, p)
	if err != nil {
		return nil, err
	}
	for _, t := range archive.Types(p.orgs...) {
		a.Say("Registering %s", t.Name())
		if err := p.Registrar.Register(ctx, t, installed.Output(roleOutput), installed.values()["LogRetentionDays"]); err != nil {
			return nil, err
		}
	}
	return installed, nil
}

// deployContents deploys the installation's stack, which registers the types in these namespaces.
func (a *Account) deployContents(ctx context.Context, p plan, orgs ...archive.Org) (*Stack, error) {
	deployable, err := p.Contents.In(orgs...)
	if err != nil {
		return nil, err
	}
	bucket, err := a.bucket(ctx)
	if err != nil {
		return nil, err
	}
	published, err := a.publish(ctx, bucket, deployable)
	if err != nil {
		return nil, err
	}
	parameters := withBucket(p.Parameters, bucket)
	if err := a.chooseTable(ctx, parameters); err != nil {
		return nil, err
	}
	return a.Deploy(ctx, mainStack, published, parameters)
}
