package ledger

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"cfn-ecs-capacity/internal/awsapi"
)

// A value too large for one small item, such as a drain of thousands of hosts, is stored in format 2: compressed, and
// cut into pieces. The item has the first piece. The others are parts, in a partition of their own and under names that
// no other write has. They are written before the item, so its conditional write still decides alone.

const (
	// pieceSize is the most of a value that one item holds.
	pieceSize = 64 << 10
	// An outline keeps the members of up to smallMember bytes, looks into objects of up to fewMembers, and is given up
	// above outlineSize.
	smallMember = 8 << 10
	fewMembers  = 64
	outlineSize = 24 << 10
	// readAttempts bounds how often a read starts over because a writer has replaced the parts meanwhile.
	readAttempts = 4
)

var errPartMissing = errors.New("one of its parts is missing")

func (k Key) parts() string { return "parts#" + k.Partition + "#" + k.Name }

// partsFrom is where the names of a revision's parts begin. Those of earlier revisions sort before it.
func partsFrom(revision int64) string { return fmt.Sprintf("%020d#", revision) }

func (a attributes) partPrefix() string { return partsFrom(a.number("rev")) + a.text("sum") + "#" }

func (a attributes) partName(i int64) string { return fmt.Sprint(a.partPrefix(), i) }

func (a attributes) large() bool { return a.number("format") == Format && a.text("packed") != "" }

// pack turns an item into format 2, and returns its parts.
func pack(key Key, stored attributes) ([]attributes, error) {
	data := []byte(stored.text("data"))
	var compressed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed)
	_, err := writer.Write(data)
	if err = errors.Join(err, writer.Close()); err != nil {
		return nil, err
	}
	pieces := slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, compressed.Bytes()), pieceSize))
	sum, short := sha256.Sum256(data), outline(data)
	if len(short) > outlineSize {
		short = nil // It is then no JSON, so an earlier version draws no conclusion from it.
	}
	stored["format"], stored["data"], stored["packed"] = number(Format), text(string(short)), text(string(pieces[0]))
	stored["sum"], stored["parts"] = text(fmt.Sprintf("%x", sum[:12])), number(int64(len(pieces)-1))
	var parts []attributes
	for i, piece := range pieces[1:] {
		part := Key{key.parts(), stored.partName(int64(i))}.attributes()
		if part["packed"] = text(string(piece)); stored["expires"] != nil {
			part["expires"] = stored["expires"]
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// outline returns a value without its large collections. It keeps the names by which an earlier version tells that the
// item is about something else.
func outline(value json.RawMessage) json.RawMessage {
	if len(value) <= smallMember {
		return value
	}
	if value[0] != '{' {
		return json.RawMessage("null")
	}
	short := json.RawMessage("{")
	for rest, members := value[1:], 0; len(rest) > 0; members++ {
		if members == fewMembers {
			return json.RawMessage("null")
		}
		from := valueLength(rest) + 1
		to := from + valueLength(rest[from:])
		short, rest = slices.Concat(short, rest[:from], outline(rest[from:to]), rest[to:to+1]), rest[to+1:]
	}
	return short
}

// valueLength returns the length of the name or value with which a part of compact, valid JSON begins. Decoding each level
// of a large record instead would cost more than all else in its write.
func valueLength(data []byte) int {
	depth, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == ':' || c == '}'):
			return i
		case c == '}' || c == ']':
			depth--
		}
	}
	return len(data)
}

// unpack gives an item of format 2 its whole data. Where a writer has replaced the item meanwhile, it returns the new one.
// damage is why the data cannot be had.
func unpack(ctx context.Context, api *awsapi.Clients, key Key, stored attributes) (whole attributes, damage, err error) {
	for range readAttempts {
		if !stored.large() || stored.expired(api.Clock.Now()) {
			return stored, nil, nil
		}
		var parts map[string]string
		if stored.number("parts") > 0 {
			if parts, err = readParts(ctx, api, key); err != nil {
				return nil, nil, err
			}
		}
		if damage = stored.join(parts); !errors.Is(damage, errPartMissing) {
			return stored, damage, nil
		}
		again, err := fetchByQuery(ctx, api, key)
		if err != nil || again.same(stored) {
			return stored, damage, err
		}
		stored = again
	}
	return nil, nil, ErrConflict
}

func (a attributes) join(parts map[string]string) error {
	pieces := []io.Reader{strings.NewReader(a.text("packed"))}
	for i := range a.number("parts") {
		piece, found := parts[a.partName(i)]
		if !found {
			return errPartMissing
		}
		pieces = append(pieces, strings.NewReader(piece))
	}
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, io.MultiReader(pieces...)))
	if err != nil {
		return err
	}
	data, err := io.ReadAll(reader)
	a["data"] = text(string(data))
	return err
}

// fetchByQuery is fetch for any reader: a List handler may only query.
func fetchByQuery(ctx context.Context, api *awsapi.Clients, key Key) (attributes, error) {
	items, err := queryAll(ctx, api, key.Partition)
	for _, item := range items {
		if item.text("sk") == key.Name {
			return item, err
		}
	}
	return nil, err
}

func queryAll(ctx context.Context, api *awsapi.Clients, partition string) ([]attributes, error) {
	var all []attributes
	for page := (Page{Partition: partition}); ; {
		items, next, err := query(ctx, api, page)
		if all = append(all, items...); err != nil || next == "" {
			return all, err
		}
		page.After = next
	}
}

// readParts returns the pieces in an item's parts, of whatever revision, by name.
func readParts(ctx context.Context, api *awsapi.Clients, key Key) (map[string]string, error) {
	items, err := queryAll(ctx, api, key.parts())
	parts := map[string]string{}
	for _, item := range items {
		parts[item.text("sk")] = item.text("packed")
	}
	return parts, err
}

func putParts(ctx context.Context, api *awsapi.Clients, parts []attributes) error {
	for _, part := range parts {
		err := write(ctx, api, Key{}, nil, func() error {
			_, err := api.DynamoDB().PutItem(ctx, &dynamodb.PutItemInput{TableName: aws.String(Table), Item: part})
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// sweep removes those of an item's parts whose names match. A part that it misses is never read, and the next sweep
// finds it.
func sweep(ctx context.Context, api *awsapi.Clients, key Key, match func(name string) bool) {
	parts, err := queryAll(ctx, api, key.parts())
	for _, part := range parts {
		if name := part.text("sk"); err == nil && match(name) {
			_, err = api.DynamoDB().DeleteItem(ctx, &dynamodb.DeleteItemInput{TableName: aws.String(Table), Key: Key{key.parts(), name}.attributes()})
		}
	}
	if err != nil {
		api.Log.WarnContext(ctx, "unused parts left in the ledger", "partition", key.parts(), "error", err.Error())
	}
}

// before matches the parts that can no longer be an item's once it has this revision: their writers had read an earlier one.
func before(revision int64) func(string) bool {
	return func(name string) bool { return name < partsFrom(revision) }
}

// discard removes the parts of a write that has lost, unless the winner wrote the very same.
func discard(ctx context.Context, api *awsapi.Clients, key Key, lost attributes) {
	if stored, err := fetch(ctx, api, key); err == nil && !stored.same(lost) {
		sweep(ctx, api, key, func(name string) bool { return strings.HasPrefix(name, lost.partPrefix()) })
	}
}
