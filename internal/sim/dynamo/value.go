package dynamo

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// Item is a DynamoDB item.
type Item = map[string]types.AttributeValue

// text returns a string's value, and "" for anything else.
func text(value types.AttributeValue) string {
	if s, ok := value.(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

func number(digits string) (*big.Float, bool) {
	const precision = 160                                           // Enough bits for DynamoDB's 38 digits.
	if whole, err := strconv.ParseInt(digits, 10, 64); err == nil { // Several times faster, and the usual case.
		return new(big.Float).SetInt64(whole), true
	}
	n, _, err := big.ParseFloat(digits, 10, precision, big.ToNearestEven)
	return n, err == nil && !n.IsInf()
}

// compare orders two strings or two numbers.
func compare(a, b types.AttributeValue) (order int, ordered bool) {
	switch x := a.(type) {
	case *types.AttributeValueMemberS:
		if y, ok := b.(*types.AttributeValueMemberS); ok {
			return strings.Compare(x.Value, y.Value), true
		}
	case *types.AttributeValueMemberN:
		if y, ok := b.(*types.AttributeValueMemberN); ok {
			m, _ := number(x.Value) // Both have passed checkValue.
			n, _ := number(y.Value)
			return m.Cmp(n), true
		}
	}
	return 0, false
}

func checkValues(item Item) error {
	for _, value := range item {
		if err := checkValue(value); err != nil {
			return err
		}
	}
	return nil
}

func checkValue(value types.AttributeValue) error {
	switch v := value.(type) {
	case nil:
		return invalid("Supplied AttributeValue is empty, must contain exactly one of the supported datatypes")
	case *types.AttributeValueMemberN:
		if _, ok := number(v.Value); !ok {
			return invalid("A value provided cannot be converted into a number")
		}
	case *types.AttributeValueMemberSS:
		if len(v.Value) == 0 || len(slices.Compact(slices.Sorted(slices.Values(v.Value)))) != len(v.Value) {
			return invalid("One or more parameter values were invalid: A set may not be empty or contain duplicates")
		}
	case *types.AttributeValueMemberM:
		return checkValues(v.Value)
	case *types.AttributeValueMemberL:
		for _, element := range v.Value {
			if err := checkValue(element); err != nil {
				return err
			}
		}
	}
	return nil
}

// sizeOfItem follows the DynamoDB Developer Guide, "DynamoDB item sizes and formats".
func sizeOfItem(item Item) (size int) {
	for name, value := range item {
		size += len(name) + sizeOf(value)
	}
	return size
}

func sizeOf(value types.AttributeValue) int {
	const container = 3
	switch v := value.(type) {
	case *types.AttributeValueMemberS:
		return len(v.Value)
	case *types.AttributeValueMemberB:
		return len(v.Value)
	case *types.AttributeValueMemberN:
		return sizeOfNumber(v.Value)
	case *types.AttributeValueMemberSS:
		return sum(v.Value, func(s string) int { return len(s) })
	case *types.AttributeValueMemberBS:
		return sum(v.Value, func(b []byte) int { return len(b) })
	case *types.AttributeValueMemberNS:
		return sum(v.Value, sizeOfNumber)
	case *types.AttributeValueMemberM:
		return container + len(v.Value) + sizeOfItem(v.Value)
	case *types.AttributeValueMemberL:
		return container + len(v.Value) + sum(v.Value, sizeOf)
	}
	return 1
}

func sizeOfNumber(digits string) int { return (len(digits)+1)/2 + 1 }

func sum[T any](list []T, size func(T) int) (total int) {
	for _, element := range list {
		total += size(element)
	}
	return total
}
