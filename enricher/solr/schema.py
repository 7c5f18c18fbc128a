"""What a core's schema says: which fields can be read, and which an atomic update would damage.

To change one field, Solr reads the record back, drops the targets of copyField rules, and indexes the rest anew.
"""

from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

import msgspec
from msgspec import Struct

from enricher.config.solr import FILLED_AND_COPIED
from enricher.solr.core import Core


class SchemaField(Struct, frozen=True, rename="camel"):
    name: str  # a pattern such as `*_str`, for a dynamic field
    type: str
    indexed: bool = False
    stored: bool = False
    doc_values: bool = False
    use_doc_values_as_stored: bool = False
    multi_valued: bool = False

    @property
    def readable(self) -> bool:
        return self.stored or (self.doc_values and self.use_doc_values_as_stored)

    @property
    def searchable(self) -> bool:
        return self.indexed or self.doc_values


class Schema(Struct, frozen=True):
    key: str
    fields: dict[str, SchemaField]
    dynamic: list[SchemaField]
    copy_targets: frozenset[str]
    valueless_types: frozenset[str]

    @classmethod
    def of(cls, core: Core) -> "Schema":
        def listed(topic: str, part: str) -> list[SchemaField]:
            return msgspec.convert(core.schema(topic, part, showDefaults="true"), list[SchemaField])

        types = core.schema("fieldtypes", "fieldTypes")
        return cls(
            key=core.schema("uniquekey", "uniqueKey"),
            fields={field.name: field for field in listed("fields", "fields")},
            dynamic=listed("dynamicfields", "dynamicFields"),
            copy_targets=frozenset(rule["dest"] for rule in core.schema("copyfields", "copyFields")),
            valueless_types=frozenset(kind["name"] for kind in types if kind["class"].endswith(".RandomSortField")),
        )

    def field(self, name: str) -> SchemaField | None:
        """The field of this name, or else the longest pattern that matches it, as in Solr."""
        matching = (field for field in self.dynamic if fnmatchcase(name, field.name))
        return self.fields.get(name) or max(matching, key=lambda field: len(field.name), default=None)

    def is_copy_target(self, name: str) -> bool:
        return any(fnmatchcase(name, target) for target in self.copy_targets)

    def update_risks(self, copied_only: Collection[str]) -> dict[str, str]:
        """The fields that an atomic update may empty, each with the reason."""
        risks = {
            field.name: "neither stored nor in docValues with useDocValuesAsStored, so its content would be lost"
            for field in (*self.fields.values(), *self.dynamic)
            if field.searchable
            and not field.readable
            and field.type not in self.valueless_types
            and field.name not in self.copy_targets
        }
        # No API shows whether the importer fills a copy target too, so the library has to say.
        for name in self.copy_targets - set(copied_only):
            risks[name] = (
                "a copyField target that the importer fills too, so that would be lost: store it, and remove the rule"
                if name == FILLED_AND_COPIED
                else "a copyField target: if the importer sends nothing straight to it, list it in solr.copied_only"
            )
        return risks

    def unfit_for(self, names: Iterable[str]) -> dict[str, str]:
        """Those of the proposal fields that the schema cannot hold, each with what it needs."""
        faults = {}
        for name in names:
            field, several = self.field(name), name.endswith("_mv")
            if not field or not (field.stored and field.searchable) or field.multi_valued != several:
                faults[name] = f"must be indexed, stored and {'multi' if several else 'single'}-valued"
            elif self.is_copy_target(name):
                faults[name] = "must not be a copyField target"
        return faults

    def not_reindexed(self, core: Core) -> dict[str, str]:
        """The fields that the schema stores, but the oldest record that has them does not: it predates the schema."""
        risks = {}
        for name, field in self.fields.items():
            if field.indexed and field.readable and not self.is_copy_target(name):
                oldest = core.search(f"{name}:*", fl=name, sort="_version_ asc", rows=1).docs
                if oldest and name not in oldest[0]:
                    risks[name] = "stored by the schema, but not yet in every record: import the whole catalogue again"
        return risks
