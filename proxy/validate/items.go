package validate

import (
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxWrongItems is how many wrong items of an array end its check.
const maxWrongItems = 10

// items takes the place of the keyword "items", for which the library would describe every wrong one.
type items struct{ each *jsonschema.Schema }

func (k items) Validate(ctx *jsonschema.ValidatorContext, value any) {
	array, _ := value.([]any)
	wrong := 0
	for i := 0; i < len(array) && wrong < maxWrongItems; i++ {
		if err := ctx.Validate(k.each, array[i], []string{strconv.Itoa(i)}); err != nil {
			ctx.AddErr(err)
			wrong++
		}
	}
}

// limitItems puts items into s.
func limitItems(s *jsonschema.Schema) {
	each := asSchema(s.Items)
	if len(s.PrefixItems) == 0 && s.Items2020 != nil {
		each = s.Items2020
	}
	if each != nil {
		s.Items, s.Items2020 = nil, nil
		s.Extensions = append(s.Extensions, items{each})
	}
}

// itemsOf returns the schema that limitItems moved out of s, or nil.
func itemsOf(s *jsonschema.Schema) *jsonschema.Schema {
	for _, extension := range s.Extensions {
		if keyword, ok := extension.(items); ok {
			return keyword.each
		}
	}
	return nil
}
