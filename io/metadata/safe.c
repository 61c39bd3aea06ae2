#include "io/metadata/safe.h"

#include <string.h>
#include <strings.h>

typedef struct range {
    int first, last;
} range;

static bool is_within(const range *ranges, int count, int value)
{
    for (int i = 0; i < count; i++)
        if (value >= ranges[i].first && value <= ranges[i].last)
            return true;
    return false;
}

bool gf_is_safe_exif_tag(int tag)
{
    static const range safe[] = {
        {0x0100, 0x0101}, /* width, height */
        {0x010D, 0x0110}, /* document name, description, make, model */
        {0x0112, 0x0112}, /* orientation */
        {0x011A, 0x011B}, /* resolution */
        {0x011D, 0x011D}, /* page name */
        {0x0128, 0x0128}, /* the resolution's unit */
        {0x0131, 0x0132}, /* software, date */
        {0x013B, 0x013B}, /* artist */
        {0x013E, 0x013F}, /* white point, primaries */
        {0x0211, 0x0211}, /* YCbCr coefficients */
        {0x0213, 0x0214}, /* chroma siting, reference black and white */
        {0x4746, 0x4746}, /* rating */
        {0x4749, 0x4749}, /* the same in per cent */
        {0x8298, 0x8298}, /* copyright */
        {0x829A, 0x829A}, /* exposure time */
        {0x829D, 0x829D}, /* f-number */
        {0x8822, 0x8822}, /* exposure program */
        {0x8827, 0x8827}, /* ISO speed */
        {0x8830, 0x8835}, /* other measures of sensitivity */
        {0x9000, 0x9004}, /* version, dates */
        {0x9010, 0x9012}, /* their offsets from UTC */
        {0x9101, 0x9101}, /* components */
        {0x9201, 0x920A}, /* shutter speed to focal length */
        {0x9286, 0x9286}, /* user's comment */
        {0x9290, 0x9292}, /* fractions of seconds */
        {0x9C9B, 0x9C9F}, /* Windows' title, comment, author, keywords and subject */
        {0xA000, 0xA003}, /* Flashpix version, colour space, size */
        {0xA20B, 0xA20B}, /* flash energy */
        {0xA20E, 0xA210}, /* focal plane resolution */
        {0xA215, 0xA217}, /* exposure index, sensing method */
        {0xA300, 0xA302}, /* file source, scene type, colour filter pattern */
        {0xA401, 0xA40A}, /* exposure mode, white balance, zoom, contrast and the like */
        {0xA40C, 0xA40C}, /* subject distance range */
        {0xA432, 0xA434}, /* the lens's specification, make and model */
        {0xA436, 0xA43C}, /* title, photographer, editor, software */
        {0xA460, 0xA462}, /* composite exposures */
        {0xA500, 0xA500}, /* gamma */
    };
    return is_within(safe, GF_COUNT(safe), tag);
}

bool gf_is_safe_iptc_dataset(int record, int number)
{
    enum { ENVELOPE = 1, APPLICATION = 2, CHARACTER_SET = 90 };
    static const range safe[] = {
        {0, 0},     /* version */
        {5, 5},     /* title */
        {10, 20},   /* urgency, subjects, categories */
        {25, 25},   /* keywords */
        {30, 40},   /* release and expiry, instructions */
        {55, 70},   /* dates of creation, software */
        {80, 85},   /* by-line */
        {105, 116}, /* headline, credit, source, copyright */
        {120, 122}, /* captions and their writer */
    };
    if (record == ENVELOPE)
        return number == 0 || number == CHARACTER_SET;
    return record == APPLICATION && is_within(safe, GF_COUNT(safe), number);
}

static const gf_xmp_name safe_names[] = {
    {GF_XMP_DC, "title description creator contributor publisher rights subject date language"},
    {GF_XMP_BASIC, "CreateDate ModifyDate MetadataDate CreatorTool Rating Label"},
    {GF_XMP_BASIC "rights/", "Marked Owner UsageTerms WebStatement Certificate"},
    {GF_XMP_PHOTOSHOP, "AuthorsPosition CaptionWriter Category SupplementalCategories Credit "
                       "DateCreated Headline Instructions Source Urgency ICCProfile"},
    {GF_XMP_TIFF, "ImageWidth ImageLength Orientation XResolution YResolution ResolutionUnit Make "
                  "Model Software DateTime Artist Copyright ImageDescription"},
    {GF_XMP_EXIF,
     "ExifVersion ColorSpace PixelXDimension PixelYDimension UserComment DateTimeOriginal "
     "DateTimeDigitized ExposureTime FNumber ExposureProgram ISOSpeedRatings ShutterSpeedValue "
     "ApertureValue BrightnessValue ExposureBiasValue MaxApertureValue SubjectDistance "
     "MeteringMode LightSource Flash Fired Return Mode Function RedEyeMode FocalLength "
     "FlashEnergy FocalPlaneXResolution FocalPlaneYResolution FocalPlaneResolutionUnit "
     "ExposureIndex SensingMethod FileSource SceneType CustomRendered ExposureMode WhiteBalance "
     "DigitalZoomRatio FocalLengthIn35mmFilm SceneCaptureType GainControl Contrast Saturation "
     "Sharpness SubjectDistanceRange"},
    {GF_XMP_EXIF "aux/",
     "Lens LensID LensInfo Firmware FlashCompensation ApproximateFocusDistance"},
    {"http://cipa.jp/exif/1.0/",
     "PhotographicSensitivity SensitivityType StandardOutputSensitivity RecommendedExposureIndex "
     "ISOSpeed LensSpecification LensMake LensModel Gamma ImageTitle Photographer ImageEditor"},
    {"http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
     "AltTextAccessibility ExtDescrAccessibility IntellectualGenre Scene SubjectCode"},
    {"http://iptc.org/std/Iptc4xmpExt/2008-02-29/", "DigitalSourceType"},
    {"http://ns.useplus.org/ldf/xmp/1.0/",
     "CopyrightOwner CopyrightOwnerName CopyrightStatus ImageCreator ImageCreatorName Licensor "
     "LicensorName LicensorURL DataMining"},
    {"http://creativecommons.org/ns#", "license attributionName attributionURL morePermissions"},
    {"http://ns.adobe.com/lightroom/1.0/", "hierarchicalSubject"},
    {"http://ns.adobe.com/pdf/1.3/", "Author Title Keywords"},
    {GF_XMP_PANORAMA,
     "ProjectionType UsePanoramaViewer FullPanoWidthPixels FullPanoHeightPixels "
     "CroppedAreaImageWidthPixels CroppedAreaImageHeightPixels CroppedAreaLeftPixels "
     "CroppedAreaTopPixels PoseHeadingDegrees PosePitchDegrees PoseRollDegrees "
     "InitialViewHeadingDegrees InitialViewPitchDegrees InitialViewRollDegrees "
     "InitialHorizontalFOVDegrees"},
    {0},
};

bool gf_is_safe_xmp_name(gf_xmp_name name)
{
    for (const gf_xmp_name *safe = safe_names; !name.local && safe->space; safe++)
        if (strcmp(safe->space, name.space) == 0)
            return true;
    return gf_xmp_lists(safe_names, name);
}

bool gf_is_safe_png_keyword(const char *keyword)
{
    static const char *const safe[] = {
        "Title",          "Author",      "Artist",        "Description", "Caption",
        "Comment",        "Keywords",    "Copyright",     "Disclaimer",  "Warning",
        "Source",         "Software",    "Creation Time", "date:create", "date:modify",
        "date:timestamp", "create-date", "modify-date",
    };
    for (int i = 0; i < GF_COUNT(safe); i++)
        if (strcasecmp(keyword, safe[i]) == 0)
            return true;
    return false;
}
