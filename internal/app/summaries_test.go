package app

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"

	"muster/internal/core/run"
	"muster/internal/store"
)

// fill sets every field that can be set, and gives each list so many items.
func fill(v reflect.Value, items int) {
	switch kind := v.Kind(); {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(1e9, 5).UTC()))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), items)
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), items)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), items, items))
		for i := range items {
			fill(v.Index(i), items)
		}
	case kind == reflect.String:
		v.SetString("<\"é\u2028😀\x1b\n")
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(3)
	case v.CanFloat():
		v.SetFloat(0.1)
	}
}

func TestASummaryIsReadAsTheStandardLibraryWould(t *testing.T) {
	for items := range 3 {
		t.Run(fmt.Sprint(items, " items"), func(t *testing.T) {
			stored, want := run.View{Inferred: map[string][]string{"checks": make([]string, items)}}, run.View{}
			fill(reflect.ValueOf(&stored).Elem(), items)
			data, err := json.Marshal(stored)
			if err != nil || json.Unmarshal(data, &want) != nil {
				t.Fatalf("%v: %s", err, data)
			}
			got := summaries([]store.Row{{Summary: data}, {ID: "live"}, {ID: "damaged", Summary: data[:len(data)/2]}})
			if !reflect.DeepEqual(got, []run.View{want, {ID: "live"}, {ID: "damaged"}}) {
				t.Errorf("got %+v\nwant %+v", got, want)
			}
		})
	}
}
