package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/launchtemplate"
	"cfn-ecs-capacity/internal/inventory/redact"
)

// Options adjust Read. The zero value reads every cluster.
type Options struct {
	// Clusters are names or ARNs. One that does not exist is an error.
	Clusters []string
	// Salt is random unless it is given.
	Salt redact.Salt
	// Progress, when set, is told what is about to be read.
	Progress func(what string)
}

// reader is one run of Read.
type reader struct {
	*Inventory
	api      *awsapi.Clients
	progress func(string)
	// stop ends the run. Every later call then fails at once.
	stop context.CancelCauseFunc

	// What the whole Region has, of which the inventory takes its part.
	allProviders   []Provider
	allGroups      []Group
	allStacks      []Stack
	versions       map[launchtemplate.Ref]*templateVersion
	configurations map[string]*LaunchConfiguration
}

// Read takes an inventory, one call after another, and writes nothing. What AWS refuses is noted in Unknown. It fails if
// AWS cannot be reached or does not accept the credentials.
func Read(ctx context.Context, env awsapi.Env, options Options) (*Inventory, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &reader{
		Inventory: &Inventory{
			Format: Format, TakenAt: env.Clock.Now().UTC().Truncate(time.Second), Region: env.Config.Region,
			Salt: cmp.Or(options.Salt, redact.NewSalt()), Only: distinct(mapped(options.Clusters, awsapi.Name)),
		},
		api: guarded(env), progress: options.Progress, stop: stop,
		versions: map[launchtemplate.Ref]*templateVersion{}, configurations: map[string]*LaunchConfiguration{},
	}
	for _, step := range []func(context.Context){
		r.readIdentity, r.readClusters, r.readProviders, r.listGroups, r.listStacks, r.readTargets,
		r.choose, r.readDefinitions, r.readGroups, r.readLaunches, r.readAlarms, r.readStacks, r.readLedger,
	} {
		if step(ctx); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	r.Unknown = sortedBy(r.Unknown, func(u Unknown) string { return fmt.Sprint(u) })
	return r.Inventory, nil
}

func (r *reader) readIdentity(ctx context.Context) {
	out, err := sts.NewFromConfig(r.api.Config).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		r.stop(awsapi.Explain(err))
		return
	}
	caller, _ := arn.Parse(aws.ToString(out.Arn))
	r.Account, r.Partition = aws.ToString(out.Account), cmp.Or(caller.Partition, "aws")
}

func (r *reader) say(format string, args ...any) {
	if r.progress != nil {
		r.progress(fmt.Sprintf(format, args...))
	}
}

// got reports whether a read succeeded. A refusal makes the part unknown, and any other failure ends the run.
func (r *reader) got(part Part, of string, err error) bool {
	if err == nil {
		return true
	}
	refusal, refused := errors.AsType[smithy.APIError](err)
	if !refused || awsapi.Means(err, fault.InvalidCredentials) {
		r.stop(awsapi.Explain(err))
		return false
	}
	unknown := Unknown{Part: part, Of: of, Reason: refusal.ErrorCode()}
	if call, is := errors.AsType[*smithy.OperationError](err); is {
		unknown.Action = calls[call.ServiceID].prefix + ":" + call.OperationName
	}
	r.Unknown = append(r.Unknown, unknown)
	return false
}

func (r *reader) tags(list Tags) Tags {
	for i, tag := range list {
		list[i].Value = r.Salt.Tag(tag.Key, tag.Value)
	}
	return sortedBy(list, func(t Tag) string { return t.Key })
}

type paginator[Page, Option any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...Option) (Page, error)
}

// all returns the items of every page, or none.
func all[Page, Option, Item any](ctx context.Context, pages paginator[Page, Option], items func(Page) []Item) ([]Item, error) {
	var found []Item
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		found = append(found, items(page)...)
	}
	return found, nil
}

func mapped[From, To any](list []From, convert func(From) To) []To {
	var result []To
	for _, item := range list {
		result = append(result, convert(item))
	}
	return result
}

func filtered[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}

// sortedBy also drops repeats, which a listing can have when it changes between pages. An empty list comes out as nil.
func sortedBy[T any, K cmp.Ordered](list []T, key func(T) K) []T {
	if len(list) == 0 {
		return nil
	}
	slices.SortStableFunc(list, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
	return slices.CompactFunc(list, func(a, b T) bool { return key(a) == key(b) })
}

// distinct leaves out empty names too.
func distinct(names []string) []string {
	return sortedBy(filtered(names, func(name string) bool { return name != "" }), func(name string) string { return name })
}
