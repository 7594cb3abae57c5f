package compute

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

const (
	tagsPerResource = 50
	tagKeyLength    = 128
	tagValueLength  = 256
)

func (w *World) handleECSTags() {
	cloud.Handle(w.gw, serviceECS, "TagResource", w.tagResource, "ResourceArn", "Tags")
	cloud.Handle(w.gw, serviceECS, "ListTagsForResource", w.listTags, "ResourceArn")
	cloud.Handle(w.gw, serviceECS, "UntagResource", w.untagResource, "ResourceArn", "TagKeys")
}

func reservedKey(key string) bool { return strings.HasPrefix(strings.ToLower(key), "aws:") }

// checkTag applies the limits that ECS, Auto Scaling and EC2 share. Only AWS's
// own services, such as CloudFormation's native types, may use the aws: prefix.
func checkTag(c *cloud.Call, key, value string) error {
	switch {
	case !within(utf8.RuneCountInString(key), 1, tagKeyLength) || utf8.RuneCountInString(value) > tagValueLength:
		return badParameter(c, "A tag's key must have 1 to %d characters, and its value at most %d.", tagKeyLength, tagValueLength)
	case reservedKey(key) && c.Principal.Product:
		return badParameter(c, "Tag keys starting with 'aws:' are reserved for internal use.")
	}
	return nil
}

// checkTagCount does not count reserved keys (ECS API Reference, CreateCapacityProvider).
func checkTagCount(c *cloud.Call, keys []string) error {
	return checkAtMost(c, "tags", len(slices.DeleteFunc(keys, reservedKey)), tagsPerResource)
}

func ecsTagKey(t ecstypes.Tag) string { return str(t.Key) }

func checkECSTags(c *cloud.Call, tags []ecstypes.Tag) error {
	keys := mapped(tags, ecsTagKey)
	if err := checkTagCount(c, slices.Clone(keys)); err != nil {
		return err
	}
	for i, t := range tags {
		if slices.Contains(keys[:i], keys[i]) {
			return invalidParameter("Multiple tags contain the same key '%s'.", keys[i])
		}
		if err := checkTag(c, keys[i], str(t.Value)); err != nil {
			return err
		}
	}
	return nil
}

// checkNewECSTags adds the permission that tagging on creation needs
// (ECS Developer Guide, "Grant permission to tag resources on creation").
func checkNewECSTags(c *cloud.Call, tags []ecstypes.Tag) error {
	return cmp.Or(checkECSTags(c, tags), requireIf(c, len(tags) > 0, "ecs:TagResource"))
}

// editTags returns a resource's tags for changing.
func (w *World) editTags(arn string) (*[]ecstypes.Tag, error) {
	resource, ok := strings.CutPrefix(arn, w.gw.ARN(serviceECS, ""))
	if !ok {
		return nil, invalidParameter("The ARN '%s' is invalid.", arn)
	}
	switch kind, path, _ := strings.Cut(resource, "/"); kind {
	case "cluster":
		if cl, err := w.activeCluster(&path); err == nil {
			return &cl.edit(w).tags, nil
		}
	case "capacity-provider":
		if p := w.findProvider(path); p != nil && !p.inactive() {
			return &p.edit(w).tags, nil
		}
	case "service":
		clusterName, name, _ := strings.Cut(path, "/")
		if s, err := w.activeService(&clusterName, &name); err == nil {
			return &s.edit(w).tags, nil
		}
	case "task-definition":
		if d, err := w.findDefinition(&path); err == nil {
			return &d.tags, nil
		}
	default:
		return nil, cloud.NotModelled("the tags of an ECS %s", kind)
	}
	return nil, cloud.Errorf("ResourceNotFoundException", "The specified resource could not be found.")
}

// listTags is never stale.
func (w *World) listTags(c *cloud.Call, in *ecs.ListTagsForResourceInput) (*ecs.ListTagsForResourceOutput, error) {
	tags, err := w.editTags(str(in.ResourceArn))
	if err != nil {
		return nil, err
	}
	return &ecs.ListTagsForResourceOutput{Tags: shuffled(w, c, listed(*tags))}, nil
}

func (w *World) tagResource(c *cloud.Call, in *ecs.TagResourceInput) (*ecs.TagResourceOutput, error) {
	stored, err := w.editTags(str(in.ResourceArn))
	if err != nil {
		return nil, err
	}
	if err := checkBatch(c, "tags", len(in.Tags), tagsPerResource); err != nil {
		return nil, err
	}
	tags := *stored
	for _, t := range in.Tags {
		tags = upsert(tags, t, ecsTagKey)
	}
	if err := cmp.Or(checkECSTags(c, in.Tags), checkTagCount(c, mapped(tags, ecsTagKey))); err != nil {
		return nil, err
	}
	*stored = tags
	return &ecs.TagResourceOutput{}, nil
}

func (w *World) untagResource(c *cloud.Call, in *ecs.UntagResourceInput) (*ecs.UntagResourceOutput, error) {
	tags, err := w.editTags(str(in.ResourceArn))
	badKey := cmp.Or(mapped(in.TagKeys, func(key string) error { return checkTag(c, key, "") })...)
	if err := cmp.Or(err, checkBatch(c, "tagKeys", len(in.TagKeys), tagsPerResource), badKey); err != nil {
		return nil, err
	}
	*tags = filtered(*tags, func(t ecstypes.Tag) bool { return !slices.Contains(in.TagKeys, str(t.Key)) })
	return &ecs.UntagResourceOutput{}, nil
}
