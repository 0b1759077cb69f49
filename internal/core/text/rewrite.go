package text

import "reflect"

// Masked returns a copy of a value, with the secrets hidden in every exported string.
// It must come before any encoding or markup, which would disguise them.
func Masked[T any](masker *Masker, value T) T {
	if masker == nil || !masker.hasSecrets {
		return value
	}
	return Rewritten(value, masker.Mask)
}

// Rewritten returns a copy of a value, with every exported string passed through rewrite.
func Rewritten[T any](value T, rewrite func(string) string) T {
	rewriteValue(rewrite, reflect.ValueOf(&value).Elem())
	return value
}

// rewriteValue changes v in place, after copying any pointer, slice or map that it shares with the original.
// It leaves named string types, such as a status, which hold only muster's constants.
func rewriteValue(rewrite func(string) string, v reflect.Value) {
	if !v.CanSet() && v.Kind() != reflect.Struct || v.IsZero() {
		return
	}
	rewritten := func(shared reflect.Value) reflect.Value {
		clone := reflect.New(shared.Type()).Elem()
		clone.Set(shared)
		rewriteValue(rewrite, clone)
		return clone
	}
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(rewrite(v.String()))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			rewriteValue(rewrite, v.Field(i))
		}
	case reflect.Pointer:
		v.Set(rewritten(v.Elem()).Addr())
	case reflect.Interface:
		v.Set(rewritten(v.Elem()))
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			rewriteValue(rewrite, v.Index(i))
		}
	case reflect.Map:
		clone := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			clone.SetMapIndex(key, rewritten(value))
		}
		v.Set(clone)
	default:
	}
}
