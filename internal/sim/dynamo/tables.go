// Package dynamo simulates the part of DynamoDB that the ledger uses: tables with string keys, conditional writes of
// whole items, and queries of one partition. Limits and messages follow the DynamoDB API Reference.
package dynamo

import (
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// QuirkPromptExpiry names the quirk under which an item goes as soon as it expires.
const QuirkPromptExpiry = "dynamodb-prompt-expiry"

// Service is DynamoDB in one account.
type Service struct {
	gateway *cloud.Gateway
	tables  map[string]*table
	largest int
}

type table struct {
	name                  string
	partitionKey, sortKey string
	expiryAttribute       string
	created               time.Time
	// partitions hold their rows in order of sort key.
	partitions map[string][]*row
}

// New registers the service, with no tables.
func New(g *cloud.Gateway) *Service {
	s := &Service{gateway: g, tables: map[string]*table{}}
	g.DefineQuirk(QuirkPromptExpiry, "DynamoDB deletes an item as soon as it expires, not two days later")
	const service, names, values = "dynamodb", "ExpressionAttributeNames", "ExpressionAttributeValues"
	cloud.Handle(g, service, "CreateTable", s.createTable, "TableName", "KeySchema", "AttributeDefinitions", "BillingMode")
	cloud.Handle(g, service, "DescribeTable", s.describeTable, "TableName")
	cloud.Handle(g, service, "DeleteTable", s.deleteTable, "TableName")
	cloud.Handle(g, service, "UpdateTimeToLive", s.updateTimeToLive, "TableName", "TimeToLiveSpecification")
	cloud.Handle(g, service, "GetItem", s.getItem, "TableName", "Key", "ConsistentRead")
	cloud.Handle(g, service, "PutItem", s.putItem, "TableName", "Item", "ConditionExpression", names, values)
	cloud.Handle(g, service, "DeleteItem", s.deleteItem, "TableName", "Key", "ConditionExpression", names, values)
	cloud.Handle(g, service, "Query", s.query,
		"TableName", "KeyConditionExpression", names, values, "ConsistentRead", "Limit", "ExclusiveStartKey")
	return s
}

// AddTable makes an empty table. sortKey and expiryAttribute may be empty.
func (s *Service) AddTable(name, partitionKey, sortKey, expiryAttribute string) {
	s.tables[name] = &table{
		name: name, partitionKey: partitionKey, sortKey: sortKey, expiryAttribute: expiryAttribute,
		created: s.gateway.Loop.Now(), partitions: map[string][]*row{},
	}
}

func (s *Service) table(name *string) (*table, error) {
	if t := s.tables[aws.ToString(name)]; t != nil {
		return t, nil
	}
	return nil, cloud.Errorf("ResourceNotFoundException", "Requested resource not found")
}

func invalid(format string, args ...any) error {
	return cloud.Errorf("ValidationException", format, args...)
}

func (s *Service) createTable(_ *cloud.Call, in *dynamodb.CreateTableInput) (*dynamodb.CreateTableOutput, error) {
	name := aws.ToString(in.TableName)
	if s.tables[name] != nil {
		return nil, cloud.Errorf("ResourceInUseException", "Table already exists: %s", name)
	}
	if in.BillingMode != types.BillingModePayPerRequest {
		return nil, cloud.NotModelled("tables with provisioned capacity")
	}
	keys, err := keysOf(in)
	if err != nil {
		return nil, err
	}
	s.AddTable(name, keys[types.KeyTypeHash], keys[types.KeyTypeRange], "")
	return &dynamodb.CreateTableOutput{TableDescription: s.describe(s.tables[name])}, nil
}

func keysOf(in *dynamodb.CreateTableInput) (map[types.KeyType]string, error) {
	defined := map[string]bool{}
	for _, attribute := range in.AttributeDefinitions {
		if attribute.AttributeType != types.ScalarAttributeTypeS {
			return nil, cloud.NotModelled("keys that are not strings")
		}
		defined[aws.ToString(attribute.AttributeName)] = true
	}
	keys := map[types.KeyType]string{}
	for _, key := range in.KeySchema {
		if name := aws.ToString(key.AttributeName); defined[name] {
			keys[key.KeyType] = name
		}
	}
	if keys[types.KeyTypeHash] == "" || len(keys) != len(in.KeySchema) || len(keys) != len(defined) {
		return nil, invalid("One or more parameter values were invalid: KeySchema does not match AttributeDefinitions")
	}
	return keys, nil
}

func (s *Service) describe(t *table) *types.TableDescription {
	d := &types.TableDescription{
		TableName: &t.name, TableArn: aws.String(s.gateway.ARN("dynamodb", "table/"+t.name)),
		TableStatus: types.TableStatusActive, CreationDateTime: &t.created,
		BillingModeSummary: &types.BillingModeSummary{BillingMode: types.BillingModePayPerRequest},
	}
	for i, name := range t.keyNames() {
		kind := []types.KeyType{types.KeyTypeHash, types.KeyTypeRange}[i]
		d.KeySchema = append(d.KeySchema, types.KeySchemaElement{AttributeName: &name, KeyType: kind})
		d.AttributeDefinitions = append(d.AttributeDefinitions,
			types.AttributeDefinition{AttributeName: &name, AttributeType: types.ScalarAttributeTypeS})
	}
	return d
}

func (t *table) keyNames() []string {
	if t.sortKey == "" {
		return []string{t.partitionKey}
	}
	return []string{t.partitionKey, t.sortKey}
}

func (s *Service) describeTable(_ *cloud.Call, in *dynamodb.DescribeTableInput) (*dynamodb.DescribeTableOutput, error) {
	t, err := s.table(in.TableName)
	if err != nil {
		return nil, err
	}
	return &dynamodb.DescribeTableOutput{Table: s.describe(t)}, nil
}

func (s *Service) deleteTable(_ *cloud.Call, in *dynamodb.DeleteTableInput) (*dynamodb.DeleteTableOutput, error) {
	t, err := s.table(in.TableName)
	if err != nil {
		return nil, err
	}
	delete(s.tables, t.name)
	description := s.describe(t)
	description.TableStatus = types.TableStatusDeleting
	return &dynamodb.DeleteTableOutput{TableDescription: description}, nil
}

func (s *Service) updateTimeToLive(c *cloud.Call, in *dynamodb.UpdateTimeToLiveInput) (*dynamodb.UpdateTimeToLiveOutput, error) {
	t, err := s.table(in.TableName)
	if err != nil {
		return nil, err
	}
	t.expiryAttribute = ""
	if spec := in.TimeToLiveSpecification; aws.ToBool(spec.Enabled) {
		t.expiryAttribute = aws.ToString(spec.AttributeName)
	}
	for _, r := range t.rows() {
		s.scheduleExpiry(t, r, r.history.Ago(c.At, 0))
	}
	return &dynamodb.UpdateTimeToLiveOutput{TimeToLiveSpecification: in.TimeToLiveSpecification}, nil
}

func (t *table) rows() []*row {
	var rows []*row
	for _, partition := range slices.Sorted(maps.Keys(t.partitions)) {
		rows = append(rows, t.partitions[partition]...)
	}
	return rows
}

// Items returns a table's items in key order. They must not be changed.
func (s *Service) Items(tableName string) []Item {
	var items []Item
	if t := s.tables[tableName]; t != nil {
		for _, r := range t.rows() {
			if item := r.history.Ago(s.gateway.Loop.Now(), 0); item != nil {
				items = append(items, item)
			}
		}
	}
	return items
}

// LargestItem returns the size in bytes of the largest item ever stored.
func (s *Service) LargestItem() int { return s.largest }

// Snapshot lists the tables, and the keys of the items that do not expire by themselves.
func (s *Service) Snapshot() map[string]string {
	state := map[string]string{}
	for name, t := range s.tables {
		state["table/"+name] = "exists"
		for _, item := range s.Items(name) {
			if _, expires := t.expiry(item); !expires {
				state["item/"+name+"/"+text(item[t.partitionKey])+"/"+text(item[t.sortKey])] = "exists"
			}
		}
	}
	return state
}
