"""The part of a request's body that hands in a skill's files."""

from typing import Annotated

from pydantic import Base64Bytes, Field

from skillpin.domain.authoring.draft import Draft, DraftFile
from skillpin.domain.authoring.zips import read_zip
from skillpin.domain.common.limits import Limits
from skillpin.errors import UsageError
from skillpin.web.api.routing import Body, Label, ReasonBody


class FileBody(Body):
    """One file, as `text` or as `base64`."""

    text: str | None = None
    base64: Base64Bytes | None = None
    executable: Annotated[bool | None, Field(description="Default: as it is, and false for a new file.")] = None

    def as_draft(self) -> DraftFile:
        """Return the file, or refuse one that has no content or two."""
        if self.text is not None and self.base64 is None:
            return DraftFile(self.text.encode(errors="replace"), self.executable)
        if self.base64 is not None and self.text is None:
            return DraftFile(self.base64, self.executable)
        raise UsageError("Give each file as `text` or as `base64`, but not both.")


class DraftBody(ReasonBody):
    """A request that may hand in some files of a skill, or all of them."""

    files: Annotated[
        dict[Label, FileBody | None] | None,
        Field(description="Files to add or replace, by path. Null removes one, and the others stay."),
    ] = None
    zip: Annotated[Base64Bytes | None, Field(description="Instead of `files`: the whole skill, zipped.")] = None

    def draft(self, name: str, limits: Limits) -> Draft | None:
        """Return the files that were handed in for the skill `name`, if any were."""
        if self.zip is not None and self.files is not None:
            raise UsageError("Give `files` or `zip`, but not both.")
        if self.zip is not None:
            return read_zip(self.zip, name, limits)
        if not self.files:
            return None
        return Draft({path: file.as_draft() if file else None for path, file in self.files.items()})
